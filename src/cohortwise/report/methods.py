"""A methods paragraph, written from the settings that ran."""

from importlib.metadata import version

from cohortwise.analyses.evaluation import Evaluation
from cohortwise.analyses.setup import Setup
from cohortwise.io.scale import DESCRIPTIONS
from cohortwise.model.recipe import NONE, Arm
from cohortwise.options.reading import UNLOGGED
from cohortwise.wording import listed

_NAMES = {
    "cpm": "counts per million",
    "upper-quartile": "the upper quartile",
    "tmm": "the trimmed mean of M values",
    "median-of-ratios": "the median of ratios",
    "brightness": "the median of ratios over the steadier half of the genes",
    "ranks": "within-sample ranks",
    "limma": "limma's moderated t",
    "voom": "limma-voom's moderated t",
    "deseq2": "DESeq2's Wald statistic",
    "auto": "ridge regression with each gene shrunk according to its evidence",
    "ridge": "ridge logistic regression",
    "elastic-net": "elastic-net logistic regression",
    "lda": "shrunken linear discriminant analysis",
    "svm": "a support vector machine",
    "knn": "k nearest neighbours",
    "tree": "a decision tree",
    "forest": "a random forest",
    "two-stage-forest": "a two-stage random forest with balanced down-sampling",
    "xgboost": "gradient-boosted trees",
    "mlp": "a multilayer perceptron",
    "cnn": "a convolutional network on profiles laid out as images",
    "tgand": "an auxiliary-classifier Wasserstein GAN on profiles laid out as images",
    "mix": "mixed weighted observations",
    "copula": "a Gaussian copula",
    "vae": "a variational autoencoder",
    "cvae": "a conditional variational autoencoder",
    "gan": "a generative adversarial network",
    "wgan": "a Wasserstein GAN",
    "wgan-gp": "a Wasserstein GAN with gradient penalty",
    "maf": "a masked autoregressive flow",
    "realnvp": "a RealNVP flow",
    "glow": "a Glow flow",
}


def describe_cohort(setup: Setup) -> str:
    sizes = ", ".join(f"{size} {name}" for name, size in setup.class_sizes.items())
    if len(setup.class_sizes) > 6:
        sizes = f"{len(setup.class_sizes)} classes"
    patients = f" from {setup.n_patients} patients" if setup.n_patients < setup.n_samples else ""
    return (
        f"{setup.n_samples} samples{patients} ({sizes}) and {setup.n_genes:,} genes, "
        f"as {DESCRIPTIONS[setup.recipe.scale]}"
    )


def training_methods(setup: Setup) -> str:
    """From the data to the calibrated classifier."""
    opening = f"We analysed {describe_cohort(setup)}, with cohortwise {version('cohortwise')}."
    return " ".join([opening, *describe_preparation(setup), *describe_model(setup)])


def evaluation_methods(result: Evaluation) -> str:
    """The same, and how it was validated."""
    options = result.options
    intervals = (
        "Intervals are 95%, from the jackknife with Nadeau and Bengio's correction for "
        "shared training samples."
        if result.predictions["fold"].nunique() > 1
        else "Intervals are 95%, from the jackknife over the test patients."
    )
    sentences = [
        training_methods(result.setup),
        f"Performance was estimated by {result.validation} (seed {options.seed}), with each "
        "patient's samples on one side of every split. Every step above was fitted on training "
        "samples alone, and only real held-out samples were scored.",
        intervals,
    ]
    if result.corrected_in_merging:
        sentences.append(
            "The studies had been corrected beforehand, each as a whole with its test samples."
        )
    if not result.augmentation.empty:
        arms = [arm for arm in result.setup.recipe.arms if arm.is_synthetic]
        sentences.append(
            f"Augmentation by {_augmentations(arms)} was compared with no augmentation and with "
            "the real samples repeated to the same number, by paired tests of the Brier score "
            f"with Holm's correction over {len(result.augmentation)} arms."
        )
    if result.setup.n_studies > 1:
        ways = listed(result.representations, "or")
        sentences.append(f"The training studies were represented as {ways}, as each fold chose.")
    if result.adapted:
        sentences.append(
            "Adapted scores moved each test study as a whole onto the training data, at a class "
            "ratio that was estimated without its labels."
        )
    if result.stress:
        sentences.append(
            "Test samples were degraded cumulatively by uniform noise of up to "
            f"{options.stress_noise:g} SDs, by setting {options.stress_erased:.0%} of genes to "
            f"their mean, and by replacing {options.stress_replaced:.0%} with noise of "
            f"{options.stress_sd:g} SDs."
        )
    if options.permutations:
        sentences.append(
            f"The p-value of the AUC is from {options.permutations} repetitions of the whole "
            "validation with permuted labels."
        )
    return " ".join(sentences)


def describe_preparation(setup: Setup) -> list[str]:
    recipe, options = setup.recipe, setup.recipe.options
    rules = ["were constant", "were mostly missing"]
    if recipe.min_count:
        samples = f"{options.min_samples} samples" if options.min_samples else None
        enough = samples or "half as many samples as the smallest class has (at most 10)"
        rules.append(f"did not reach {recipe.min_count:g} in {enough}")
    if options.max_zero_share < 1:
        rules.append(f"were zero in over {options.max_zero_share:.0%} of samples")
    for name, least in ("mean", options.min_mean), ("standard deviation", options.min_sd):
        if least is not None:
            rules.append(f"had a {name} below {least:g} on the log scale")
    sentences = [f"Genes were dropped if they {listed(rules, 'or')}."]
    if setup.normalisation != "none":
        sentences.append(f"Samples were normalised by {_NAMES[setup.normalisation]}.")
    if recipe.scale in UNLOGGED and options.log and setup.normalisation != "ranks":
        less = ", with less than 1 added if they were small" * (recipe.scale == "linear")
        sentences.append(f"Values were transformed by log2(x + 1){less}.")
    scaled = {"zscore": " and standardised", "minmax": " and scaled from 0 to 1", "none": ""}
    if recipe.ranking == "fcbf":
        ranked = (
            "selected by the fast correlation-based filter after MDL discretisation (or, if it "
            "selected none, the best one by limma)"
        )
    else:
        ranked = f"ranked by {_NAMES[recipe.ranking]}"
    return [
        *sentences,
        "Any missing values were filled from the training samples.",
        f"Genes were {ranked}{scaled[options.standardise]}.",
    ]


def describe_model(setup: Setup) -> list[str]:
    options, arms = setup.recipe.options, setup.recipe.candidates
    classifiers = listed((_NAMES.get(arm.classifier, arm.classifier) for arm in arms), "or")
    counts = listed((f"{arm.genes:,}" for arm in arms), "or")
    augmented = [arm for arm in arms if arm.augment != NONE]
    how = "with" if len(augmented) == len(arms) else "with or without"
    added = f", {how} augmentation by {_augmentations(augmented)}" if augmented else ""
    top, afresh = ("up to", "FCBF") if setup.recipe.ranking == "fcbf" else ("the top", "limma")
    sentences = [f"The classifier was {classifiers}, on {top} {counts} genes{added}."]
    for method, parameters in options.parameters.items():
        settings = ", ".join(f"{name} = {value}" for name, value in parameters.items())
        sentences.append(f"The settings of {method} were {settings}.")
    if not options.inner_folds:
        return [*sentences, "Probabilities were not calibrated."]
    choice = "choose among these and to " if len(arms) > 1 else ""
    prevalence = f"a prevalence of {options.prevalence:g}" if options.prevalence else None
    aim = f"a sensitivity of {options.sensitivity:g}" if options.sensitivity else None
    sentences.append(
        f"An inner {options.inner_folds}-fold cross-validation, ranking afresh by {afresh}, "
        "served to "
        f"{choice}calibrate probabilities to {prevalence or 'the training prevalence'} by Platt's "
        f"method, and to set the threshold for {aim or 'balanced accuracy'}."
    )
    if setup.n_studies > 1 and setup.recipe.for_new_studies:
        sentences.append("Its folds held out whole studies, where that was possible.")
    if options.covariates:
        sentences.append(
            f"Its held-out scores were combined with {listed(options.covariates)}"
            " by penalised logistic regression."
        )
    return sentences


def _augmentations(arms: list[Arm]) -> str:
    generators = listed((_NAMES.get(arm.augment, arm.augment) for arm in arms), "or")
    factors = listed((f"{arm.factor:g}" for arm in arms), "or")
    return f"{generators} ({factors} synthetic samples for each real one)"
