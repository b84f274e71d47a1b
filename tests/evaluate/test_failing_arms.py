import json
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

import cohortwise as cw
from cohortwise.analyses.selection import make_task
from cohortwise.generators.mix import MixedObservations
from cohortwise.model import fitting
from cohortwise.model.recipe import make_recipe
from cohortwise.model.transfer import best_fit
from cohortwise.options.pipeline import TrainOptions

quick = partial(cw.evaluate, label="label", folds=3, inner_folds=2, genes=5, augment="none", jobs=1)


class Fussy(GaussianNB):
    """Fails on some numbers of training samples. Of 40, outer folds have 26, 27 and 27."""

    def __init__(self, sizes=range(99), error=RuntimeError):
        super().__init__()
        self.sizes, self.error = sizes, error

    def fit(self, X, y):
        self.fails_ = len(X) in self.sizes
        if self.fails_ and self.error:
            raise self.error("not today")
        return super().fit(X, y)

    def predict_proba(self, X):
        return super().predict_proba(X) * (np.nan if self.fails_ else 1)


class Diverging(MixedObservations):
    def _fit(self, values, labels):
        raise cw.InputError("It diverged.")


@pytest.mark.parametrize("inner_folds", [0, 2])
@pytest.mark.parametrize(("error", "why"), [(RuntimeError, "not today"), (None, "not numbers")])
def test_the_others_score_as_if_it_had_not_been_asked_for(planted, error, why, inner_folds):
    result = quick(planted(), classifier=[Fussy(error=error), "lda"], inner_folds=inner_folds)
    alone = quick(planted(), classifier="lda", inner_folds=inner_folds)
    pd.testing.assert_frame_equal(result.scores, alone.scores, check_exact=True)
    assert why in result.failures["Fussy on the top 5 genes"]
    assert any(why in note and "3 of 3 folds" in note for note in result.notes)


@pytest.mark.parametrize("sizes", [[26], [14]], ids=["outer", "inner"])
def test_an_arm_that_fails_in_some_folds_is_scored_in_none(planted, sizes):
    result = quick(planted(), classifier=[Fussy(sizes), "lda"], stress=True, permutations=2)
    assert list(result.failures) == ["Fussy on the top 5 genes"]
    assert "3 of 3" not in result.failures["Fussy on the top 5 genes"]
    assert not pd.concat([result.scores, result.stress.scores])["arm"].str.contains("Fussy").any()
    assert len(result.predictions) == 40


def test_a_failed_generator_is_in_the_summary_and_the_report(planted, tmp_path):
    page = cw.write(quick(planted(), augment=["none", Diverging()]), tmp_path).read_text()
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert "It diverged." in summary["failures"]["auto on the top 5 genes with Diverging x2"]
    assert "Arms that failed" in page and "is not known" in page
    assert not summary["augmentation_helps"]


def test_no_help_is_claimed_over_a_comparator_that_failed(planted):
    result = quick(planted(), classifier=Fussy([26]), augment="mix", inner_folds=0)
    assert result.augmentation.empty and "Fussy on the top 5 genes" in result.failures


@pytest.mark.parametrize(
    "asked",
    [
        {"classifier": Fussy()},
        {"classifier": [Fussy([26]), Fussy([27])]},
        {"augment": Diverging()},
    ],
)
def test_it_is_an_error_if_nothing_that_was_asked_for_works(planted, asked):
    with pytest.raises(cw.InputError, match="Cannot fit"):
        quick(planted(), **asked)


def test_a_want_of_memory_is_not_blamed_on_an_arm(planted):
    with pytest.raises(cw.InputError, match="out of memory"):
        quick(planted(), classifier=[Fussy(error=MemoryError), "lda"])


def fit_all(cohort, **given):
    options = TrainOptions(label="label", genes=5, **given)
    recipe = make_recipe(options, cohort.scale, cohort.expression.shape[1])
    return best_fit(recipe, recipe.arms, make_task(cohort, options, ()).samples, 0)


def test_a_final_fit_that_fails_gives_way_to_the_next_best(planted):
    fit = fit_all(planted(), classifier=[Fussy([40]), "lda"], inner_folds=0)
    assert fit.chosen.classifier == "Fussy"
    assert fit.chosen_head()[0].classifier == fit.chosen.classifier == "lda"
    assert [arm.classifier for arm in fit.failures] == ["Fussy"]


def test_representations_share_their_preparation(planted, monkeypatch):
    cohort, calls, prepare = planted(), [], fitting.prepare
    monkeypatch.setattr(fitting, "prepare", lambda *given: calls.append(1) or prepare(*given))
    fit_all(replace(cohort, samples=cohort.samples.assign(lab=["a", "b"] * 20)), study="lab")
    assert len(calls) == 2  # of values and of ranks, for four representations and the winner
