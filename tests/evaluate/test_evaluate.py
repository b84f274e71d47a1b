from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import cohortwise as cw
from cohortwise.model.recipe import Arm, make_recipe
from cohortwise.options.pipeline import PipelineOptions
from cohortwise.stats.metrics import HeldOut, Scoring
from cohortwise.validation.classification import HEADLINE
from cohortwise.validation.comparison import Scoreboard

quick = partial(cw.evaluate, label="label", folds=4, inner_folds=3, genes=8, augment="none", jobs=1)


def with_columns(cohort, **columns):
    return replace(cohort, samples=cohort.samples.assign(**columns))


@pytest.mark.parametrize(("sizes", "counts"), [((20, 20), True), ((15, 15, 15), False)])
def test_defaults_find_the_planted_genes(sizes, counts, planted):
    result = cw.evaluate(planted(sizes, effect=2.5, counts=counts), "label", folds=4, jobs=1)
    markers = [f"gene{n}" for n in range(4 * (len(sizes) - 1))]
    assert result.headline["auc"] > 0.95
    assert result.beats_chance
    assert set(result.top_genes["gene"][: len(markers)]) == set(markers)
    assert result.genes_enough <= 20
    assert set(result.scores["augment"].dropna()) == {"none", "copula", "repeat"}
    assert result.predictions.filter(regex="^p_").sum(axis=1).to_numpy() == pytest.approx(1)


def test_the_result_follows_the_seed_and_not_the_jobs(planted):
    cohort = planted()
    first = quick(cohort, augment="copula")
    assert_frame_equal(
        first.scores, quick(cohort, augment="copula", jobs=2).scores, check_exact=True
    )
    assert not first.scores.equals(quick(cohort, augment="copula", seed=1).scores)


def test_any_scikit_learn_classifier(planted):
    own = [make_pipeline(StandardScaler(), SVC(decision_function_shape="ovo")), RidgeClassifier()]
    scores = quick(planted((12, 12, 12), effect=3), classifier=own).scores.set_index("classifier")
    assert (scores.loc[["Pipeline", "RidgeClassifier"], "balanced_accuracy"] > 0.8).all()
    assert not hasattr(own[1], "coef_")


@pytest.mark.parametrize(
    ("options", "n_folds", "n_predictions"),
    [
        ({"repeats": 2}, 8, 80),
        ({"cv": 5, "folds": None}, 5, 40),
        ({"cv": "shuffle", "repeats": 3, "test_share": 0.25}, 3, 30),
        ({"train_size": 12, "repeats": 3}, 3, 84),
        ({"cv": "study", "study": "site"}, 3, 40),
    ],
)
def test_validation_schemes(options, n_folds, n_predictions, planted):
    result = quick(with_columns(planted(effect=2.5), site=np.arange(40) % 3), **options)
    assert (result.predictions["fold"].nunique(), len(result.predictions)) == (
        n_folds,
        n_predictions,
    )
    assert result.headline["auc"] > 0.85


@pytest.mark.parametrize("normalise", ["cpm", "upper-quartile", "median-of-ratios", "ranks"])
def test_normalisations_with_missing_values(normalise, planted):
    cohort = planted(counts=True, effect=2.5)
    holes = cohort.expression.mask(np.random.default_rng(0).random((40, 60)) < 0.03)
    result = quick(replace(cohort, expression=holes), normalise=normalise, standardise="minmax")
    assert result.headline["auc"] > 0.85


def test_covariates_say_what_expression_adds(planted):
    rng, is_case = np.random.default_rng(0), np.repeat([0, 1], 40)
    age, stage = 50 + 14 * is_case + rng.normal(0, 8, 80), rng.choice(["I", "II", None], 80)
    options = {"covariates": "age,stage", "folds": 8}
    nothing = quick(with_columns(planted((40, 40), effect=0), age=age, stage=stage), **options)
    aucs = nothing.scores.set_index("arm")["auc"]
    assert aucs["clinical only"] > 0.8 > aucs["expression only"]
    assert nothing.expression_adds["auc_low"] <= 0
    much = quick(
        with_columns(planted((40, 40), effect=2), age=rng.permutation(age), stage=stage), **options
    )
    assert much.expression_adds["auc_low"] > 0
    assert "improves" in much.answer()[1]


def test_a_rare_class_is_called_and_its_probability_is_calibrated(planted):
    training, test = planted((100, 20), effect=1, seed=1), planted((1000, 200), effect=1, seed=2)
    result = quick(training, test=test)
    assert result.headline["sensitivity"] > 0.65
    assert result.predictions["p_case"].mean() == pytest.approx(1 / 6, abs=0.05)
    rarer = quick(training, test=test, prevalence=0.01)
    assert rarer.headline["ppv"] < 0.1
    assert rarer.predictions["predicted"].equals(result.predictions["predicted"])
    assert quick(training, test=test, sensitivity=0.95).headline["sensitivity"] > 0.88


def test_augmentation_helps_only_when_it_beats_both():
    recipe = make_recipe(PipelineOptions(augment="mix", genes=5), "log", 5)
    rng, truth, mixed = np.random.default_rng(0), np.arange(200) % 2, Arm("auto", 5, "mix", 2)

    def helps(*sharp):
        held_out = {}
        for arm in (HEADLINE, *recipe.arms):
            right = rng.uniform(0.7, 0.9, 200) if arm in sharp else rng.uniform(0.5, 0.7, 200)
            chances = np.where(np.eye(2)[truth], right[:, None], 1 - right[:, None])
            held_out[arm] = HeldOut(truth, truth, chances, np.arange(200) // 20, np.arange(200))
        return Scoreboard(held_out, Scoring(1), 0.1).augmentation(recipe)["helps"].item()

    assert helps(mixed)
    assert not helps(mixed, mixed.control())
    assert not helps(mixed, mixed.unaugmented())


@pytest.mark.parametrize("sizes", [(3, 3), (60, 3), (20, 20, 3)])
def test_three_samples_in_a_class(sizes, planted):
    result = cw.evaluate(planted(sizes, n_genes=12), "label", folds=4, jobs=1)
    assert np.isfinite(result.predictions["p_case"]).all()
    assert (
        result.headline["balanced_accuracy_high"] - result.headline["balanced_accuracy_low"] > 0.3
    )


@pytest.mark.parametrize("names", [("ER-", "ER+"), ("WT", "NOTCH1"), ("non-TB", "TB"), (0, 1)])
def test_the_positive_class_follows_the_names(names, planted):
    cohort = with_columns(planted((10, 30)), label=np.repeat(names, (10, 30)))
    assert cw.train(cohort, "label").setup.positive == str(names[1])


def test_the_one_gene_that_passes_the_filter_is_not_normalised_away(planted):
    cohort = planted(counts=True, effect=4, markers=1)
    counts = (cohort.expression % 4).assign(gene0=cohort.expression["gene0"])
    assert quick(replace(cohort, expression=counts)).headline["auc"] > 0.9


def test_proportions_keep_their_fold_changes(planted):
    logs = planted(effect=3)
    shares = replace(logs, expression=2**logs.expression / 1e6, scale="linear")
    top = cw.train(shares, "label").genes.iloc[0]
    assert top["mean_case"] - top["mean_control"] == pytest.approx(3, abs=0.8)


def test_a_test_cohort_is_selected_and_coded_like_the_training_one(planted):
    stage, site = np.repeat(["Low", "High"], 20), ["u", "v"] * 20
    training = with_columns(planted(seed=1), stage=stage, site=site)
    test = with_columns(planted(seed=2), stage=np.char.lower(stage), site=site)
    ids = training.samples.index
    test = cw.Cohort(test.expression.set_axis(ids), test.samples.set_axis(ids), "log")
    result = quick(training, test=test, covariates="stage", where="site=u")
    assert len(result.predictions) == 20
    assert result.scores.set_index("arm").loc["clinical only", "auc"] == 1
    with pytest.raises(cw.InputError, match='no "stage" like'):
        quick(training, test=with_columns(test, stage="3"), covariates="stage")
    with pytest.raises(cw.InputError, match="among the training samples"):
        quick(training, test=training)


def test_where_and_unlabelled_samples(planted):
    cohort = planted((12, 12, 12))
    cohort = with_columns(cohort, label=cohort.samples["label"].mask(np.arange(36) < 2))
    result = quick(cohort, where="LABEL!=Type2")
    assert result.setup.class_sizes == {"case": 12, "control": 10}
    assert any("2 samples with no" in note for note in result.notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "diagnosis"}, 'no column "diagnosis"'),
        ({"where": "label=case"}, "Two classes are needed"),
        ({"where": "label=cases"}, 'no sample has "cases"'),
        ({"label": "number"}, "40 different values"),
        ({"label": "rare"}, '"odd" has 2'),
        ({"positive": "ill"}, 'no sample has "ill"'),
        ({"classifier": "magic"}, "Choose: auto"),
        ({"classifier": StandardScaler()}, "not a scikit-learn classifier"),
        ({"clasifier": "svm"}, 'Did you mean "classifier"'),
        ({"parameters": "svm.cost=1", "classifier": "svm"}, 'no parameter "cost"'),
        ({"parameters": "svm.C=-1", "classifier": "svm"}, "Cannot fit svm"),
        ({"normalise": "tmm"}, "needs counts"),
        ({"covariates": "label"}, "is the label"),
        ({"covariates": "age"}, '">89"'),
        ({"cv": "study", "study": "label"}, "fewer than two classes"),
        ({"sensitivity": 0.99}, "99 positive"),
        ({"parameters": "lda.shrinkage=1.5", "classifier": "lda"}, "between 0 and 1"),
        ({"cv": 3}, "disagree"),
        ({"prevalence": 5}, "--prevalence"),
    ],
)
def test_bad_input_names_its_cause(options, message, planted):
    rare, age = ["odd"] * 2 + ["even"] * 38, [">89", *map(str, range(39))]
    with pytest.raises(cw.InputError, match=message):
        quick(with_columns(planted(), number=np.arange(40) / 7, rare=rare, age=age), **options)
