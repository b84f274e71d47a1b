"""From options to the configurations that are fitted: which are tried, and which may be chosen."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any

from sklearn.base import clone, is_classifier

from cohortwise.classifiers import CLASSIFIERS
from cohortwise.errors import InputError
from cohortwise.generators import GENERATORS
from cohortwise.options.pipeline import PipelineOptions
from cohortwise.options.reading import Scale
from cohortwise.registry import Registry

GENE_COUNTS = (5, 10, 20, 50, 100, 300, 1000)
NONE, CONTROL, DEFAULT_GENERATOR = "none", "repeat", "copula"

_CORRECTIONS = {
    "centre": ", centred within each study",
    "standardise": ", standardised within each study",
    "rescale": ", rescaled within each study",
    "combat": ", corrected by ComBat",
}


@dataclass(frozen=True)
class Arm:
    """One configuration: a classifier on the top genes, with or without synthetic samples."""

    classifier: str
    genes: int
    augment: str = NONE
    factor: float = 0.0
    by_fcbf: bool = field(default=False, compare=False, repr=False)  # so ``genes`` is a limit

    @property
    def is_synthetic(self) -> bool:
        return self.augment not in (NONE, CONTROL)

    def unaugmented(self) -> "Arm":
        return replace(self, augment=NONE, factor=0.0)

    def control(self) -> "Arm":
        """The same number of training rows, all of them real."""
        return replace(self, augment=CONTROL)

    def __str__(self) -> str:
        added = "" if self.augment == NONE else f" with {self.augment} x{self.factor:g}"
        genes = "up to {:,} genes selected by FCBF" if self.by_fcbf else "the top {:,} genes"
        return f"{self.classifier} on {genes.format(self.genes)}{added}"


@dataclass(frozen=True, eq=False)
class Recipe:
    """Everything that is decided before a sample is looked at.

    Attributes
    ----------
    asked
        The arms that the options name.
    candidates
        Those that a fit chooses among by its inner folds; without any, only the first.
    arms
        The candidates, then the arms that are only reported beside them.
    reference
        The default classifier as it runs with no options.
    for_new_studies
        Hold out whole studies in the inner folds, so that calibration and choices suit a new one.
    without_differential
        An FDR and a log2 fold change: genes that pass both in training may not be used.
    """

    options: PipelineOptions
    scale: Scale
    classifiers: dict[str, Any]
    generators: dict[str, Any]
    asked: tuple[Arm, ...]
    candidates: tuple[Arm, ...]
    arms: tuple[Arm, ...]
    reference: Arm
    for_new_studies: bool = True
    without_differential: tuple[float, float] | None = None

    @property
    def representation(self) -> str:
        """How samples of several studies are made comparable."""
        values = "within-sample ranks" if self.options.normalise == "ranks" else "values"
        return values + _CORRECTIONS.get(self.options.correct, ", not corrected for study")

    @property
    def min_count(self) -> float:
        if self.options.min_count is not None:
            return self.options.min_count
        return 10 if self.scale == "counts" else 0

    @property
    def ranking(self) -> str:
        if self.options.ranking != "auto":
            return self.options.ranking
        as_counted = self.options.normalise != "ranks" and self.options.correct in ("auto", "none")
        return "voom" if self.scale == "counts" and as_counted else "limma"


def make_recipe(options: PipelineOptions, scale: Scale, n_genes: int) -> Recipe:
    """Check the model options against the data, and list the arms that they ask for."""
    _check_scale(options, scale)
    if unknown := set(options.parameters) - {*CLASSIFIERS, *GENERATORS}:
        raise InputError(
            f'--parameters names "{min(unknown)}", which is no classifier or generator.'
        )
    classifiers = prototypes(options.classifier, CLASSIFIERS, options.parameters)
    if odd := [name for name, given in classifiers.items() if not _is_classifier(given)]:
        raise InputError(f"{odd[0]} is not a scikit-learn classifier.")
    asked = [given for given in options.augment if given != NONE]
    generators = prototypes(asked, GENERATORS, options.parameters)
    if odd := [name for name, given in generators.items() if not hasattr(given, "added_counts")]:
        raise InputError(f"{odd[0]} is not one of cohortwise's generators.")

    def capped(counts: Sequence[int | str]) -> list[int]:
        return list(dict.fromkeys(n_genes if k == "all" else min(int(k), n_genes) for k in counts))

    new_arm = partial(Arm, by_fcbf=options.ranking == "fcbf")
    counts = capped(options.genes or GENE_COUNTS)
    reference = new_arm("auto", capped(GENE_COUNTS)[-1])
    variants = [(NONE, 0.0)] if NONE in options.augment or not asked else []
    variants += product(generators, options.factor)
    grid = [new_arm(c, k, *variant) for c, k, variant in product(classifiers, counts, variants)]
    # auto weighs its genes itself, which beats choosing their number on few samples.
    candidates = [
        arm for arm in grid if options.genes or arm.classifier != "auto" or arm.genes == counts[-1]
    ]
    candidates = list(dict.fromkeys(candidates))
    if not options.augment and list(classifiers) == ["auto"]:
        grid += [
            new_arm("auto", k, DEFAULT_GENERATOR, f) for k, f in product(counts, options.factor)
        ]
    beside = [o for arm in grid if arm.is_synthetic for o in (arm.unaugmented(), arm.control())]
    return Recipe(
        options,
        scale,
        classifiers=prototypes(["auto"], CLASSIFIERS, options.parameters) | classifiers,
        generators=prototypes([DEFAULT_GENERATOR, CONTROL], GENERATORS, options.parameters)
        | generators,
        asked=tuple(candidates),
        candidates=tuple(candidates if options.inner_folds else candidates[:1]),
        arms=tuple(dict.fromkeys([*candidates, *grid, *beside, reference])),
        reference=reference,
    )


def seeded(prototype: Any, seed: int) -> Any:
    """An unfitted copy whose randomness follows from ``seed``."""
    names = [name for name in prototype.get_params() if name.split("__")[-1] == "random_state"]
    return clone(prototype).set_params(**dict.fromkeys(names, seed))


def _is_classifier(given: Any) -> bool:
    return (
        hasattr(given, "__sklearn_tags__") and not isinstance(given, type) and is_classifier(given)
    )


def prototypes(
    given: Sequence[Any], registry: Registry, parameters: dict[str, Any]
) -> dict[str, Any]:
    """Unfitted estimators by name, from names in a registry or from estimators."""
    named: dict[str, Any] = {}
    for position, item in enumerate(given, start=1):
        if isinstance(item, str):
            name = item.lower()
            if name not in registry:
                raise InputError(f'There is no method "{item}". Choose: {", ".join(registry)}.')
            named[name] = _configured(name, registry[name](), parameters.get(name, {}))
        else:
            name = type(item).__name__
            named[f"{name} {position}" if name in named else name] = item
    return named


def _configured(name: str, estimator: Any, parameters: dict[str, Any]) -> Any:
    # The options --seed, --factor and --balance set the others.
    known = sorted(set(estimator.get_params()) - {"random_state", "factor", "balance"})
    if unknown := set(parameters) - set(known):
        has = ", ".join(known) or "none"
        raise InputError(f'{name} has no parameter "{min(unknown)}". It has: {has}.')
    return estimator.set_params(**parameters)


def _check_scale(options: PipelineOptions, scale: Scale) -> None:
    remedy = f"but the values are on the {scale} scale. If they are not, give --scale."
    if scale in ("log", "zscore") and options.normalise not in ("auto", "none", "ranks"):
        raise InputError(f"--normalise {options.normalise} needs counts or linear values, {remedy}")
    if scale != "counts" and options.ranking in ("voom", "deseq2"):
        raise InputError(f"--ranking {options.ranking} needs counts, {remedy}")
