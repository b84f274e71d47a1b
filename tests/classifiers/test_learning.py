import numpy as np
import pytest
from imblearn.pipeline import make_pipeline
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import cross_val_score

import cohortwise as cw
from cohortwise.classifiers import CLASSIFIERS, AutoClassifier, MultilayerPerceptron
from cohortwise.generators import MixedObservations
from cohortwise.preprocess import TMM, GeneFilter, Log2, TopGenes, ZScore


def standardised(planted, sizes, **settings):
    training, test = (planted(sizes, seed=seed, **settings) for seed in (1, 2))
    scaler = ZScore().fit(training.expression)
    return [(scaler.transform(c.expression), c.samples["label"]) for c in (training, test)]


@pytest.mark.parametrize("sizes", [(45, 15), (20, 20, 20)])
@pytest.mark.parametrize("name", [name for name in CLASSIFIERS if name not in ("cnn", "tgand")])
def test_finds_a_planted_signal(name, sizes, planted):
    training, (new, truth) = standardised(planted, sizes, n_genes=20, effect=3)
    assert balanced_accuracy_score(truth, CLASSIFIERS[name]().fit(*training).predict(new)) > 0.78


def test_auto_finds_one_marker_among_many_genes(planted):
    training, (new, truth) = standardised(planted, (25, 25), n_genes=2000, effect=3, markers=1)
    assert roc_auc_score(truth, AutoClassifier().fit(*training).decision_function(new)) > 0.93


def test_auto_sees_past_a_factor_that_moves_every_gene(planted):
    rng = np.random.default_rng(0)
    (known, labels), (new, truth) = (
        (values + rng.normal(0, 4, (60, 1)), labels)
        for values, labels in standardised(planted, (30, 30), effect=2)
    )
    assert roc_auc_score(truth, AutoClassifier().fit(known, labels).decision_function(new)) > 0.85


def test_auto_keeps_no_profile(planted):
    training, _ = standardised(planted, (37, 37))
    shapes = [np.shape(value) for value in vars(AutoClassifier().fit(*training)).values()]
    assert not [shape for shape in shapes if 74 in shape]


def test_folds_and_gene_counts_share_one_compiled_program(planted):
    from cohortwise.nets import loop

    (values, labels), _ = standardised(planted, (30, 30))
    MultilayerPerceptron(epochs=1).fit(values, labels)
    compiled = loop._run_block._cache_size()
    MultilayerPerceptron(epochs=3).fit(values.iloc[7:, :11], labels.iloc[7:])
    assert loop._run_block._cache_size() == compiled


def test_a_diverged_network_says_so(planted):
    (values, labels), _ = standardised(planted, (20, 20))
    with pytest.raises(cw.InputError, match="diverged"):
        MultilayerPerceptron(optimiser="sgd", learning_rate=1e12).fit(values, labels)


@pytest.mark.parametrize(
    "wrong", [{"widths": 5}, {"optimiser": "lion"}, {"dropout": [0.1, 1]}, {"epochs": "many"}]
)
def test_a_wrong_parameter_of_the_network_is_named(wrong):
    with pytest.raises(cw.InputError, match=f"{next(iter(wrong))} cannot be"):
        MultilayerPerceptron(**wrong).fit([[0.0], [1.0]], [0, 1])


def test_steps_work_in_a_users_own_pipeline(planted):
    cohort = planted(counts=True, effect=2)
    steps = GeneFilter(), TMM(), Log2(), TopGenes(10), MixedObservations(), AutoClassifier()
    for pipeline in make_pipeline(*steps), cw.ExpressionClassifier():
        aucs = cross_val_score(
            pipeline, cohort.expression, cohort.samples["label"], cv=3, scoring="roc_auc"
        )
        assert aucs.mean() > 0.9


@pytest.mark.parametrize(("markers", "effect"), [(4, 2), (40, 1.5)])
@pytest.mark.parametrize(
    ("gain", "shift"),
    [(1, -7), (1, 7), (1, 30), (3, 4), (1, np.random.default_rng(0).normal(0, 8, 60))],
)
def test_a_study_on_another_scale_is_not_ordered_backwards(planted, markers, effect, gain, shift):
    def centred(cohort):
        # Half the markers go down in cases, as in real data.
        values = cohort.expression.to_numpy() - np.linspace(9, 5, 60)
        return values * np.resize([1, -1], 60), cohort.samples["label"] == "case"

    (values, labels), (new, truth) = (
        centred(planted(markers=markers, effect=effect, seed=s)) for s in (0, 1)
    )
    scores = CLASSIFIERS["auto"]().fit(values, labels).decision_function(gain * new + shift)
    assert roc_auc_score(truth, scores) > 0.9


def test_another_scale_with_faults_keeps_its_order_and_junk_gets_no_confidence(planted):
    rng = np.random.default_rng(0)
    known, new = (planted(n_genes=300, markers=60, seed=seed) for seed in (0, 1))
    model = AutoClassifier().fit(known.expression, known.samples["label"] == "case")
    shifted = (new.expression + rng.normal(0, 4, 300)).mask(rng.random((40, 300)) < 0.02, -999)
    assert roc_auc_score(new.samples["label"] == "case", model.decision_function(shifted)) > 0.9
    assert abs(model.predict_proba(0 * shifted)[:, 1] - 0.5).max() < 0.25
