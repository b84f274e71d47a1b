from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import cohortwise as cw


@pytest.fixture(scope="module")
def trained(followed, outcome):
    return cw.train(followed(250, stage_effect=0.5), covariates="stage", **outcome)


@pytest.mark.parametrize("model", ["auto", "forest"])
def test_a_saved_model_scores_new_patients_each_on_its_own(followed, outcome, model, tmp_path):
    cw.write(cw.train(followed(200), model=model, genes=5, **outcome), tmp_path)
    new = followed(100, seed=1)
    together = cw.predict(tmp_path, new)
    cw.write(together, tmp_path / "new")
    table = together.predictions
    assert np.corrcoef(table["risk"], new.samples["truth"])[0, 1] > 0.75
    assert table.groupby("group")["probability"].mean().diff().iloc[1] < -0.2
    alone = new.subset(np.arange(100) == 7)
    alone = replace(alone, expression=alone.expression.iloc[:, ::-1])
    assert_allclose(cw.predict(tmp_path, alone).predictions["risk"], table["risk"][7])


def test_train_fits_the_model_that_survival_scores(followed, outcome):
    cohort = followed()
    held_out = {"study": "site", "test_study": "south", "train_on": "others", "permutations": 0}
    scored = cw.survival(cohort, **outcome, **held_out).risk
    model = cw.train(cohort, where="site=north", **outcome)
    predicted = cw.predict(model, cohort, where="site=south").predictions
    assert np.corrcoef(scored["risk"], predicted["risk"])[0, 1] > 0.97  # the inner folds differ


def test_the_planted_genes_lead_and_explain_the_risks(trained, followed):
    assert set(trained.genes["gene"][:3]) == {"gene0", "gene1", "gene2"}
    drivers = cw.predict(trained, followed(20, seed=1), explain=1).drivers
    planted = drivers[drivers["gene"].isin(["gene0", "gene1", "gene2"])]
    assert len(planted) >= 15 and (planted["contribution"] * planted["z_score"] > 0).all()


def test_a_batch_from_another_platform_is_flagged_and_can_be_adapted(trained, followed):
    new = followed(100, seed=1)
    moved = replace(new, expression=2 * new.expression + 3)
    assert cw.predict(trained, moved).predictions["unusual"].all()
    adapted = cw.predict(trained, moved, adapt=True).predictions["risk"]
    assert (adapted - cw.predict(trained, new).predictions["risk"]).abs().mean() < 0.25


def test_data_without_the_genes_that_matter_are_refused(trained, followed):
    new = followed(10, seed=1)
    with pytest.raises(cw.InputError, match="leans on"):
        cw.predict(trained, replace(new, expression=new.expression.iloc[:, 3:]))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"label": "site"}, "Give --label"), ({"model": "auto,svm"}, "one risk")],
)
def test_train_takes_one_task_and_one_model(followed, outcome, options, message):
    with pytest.raises(cw.InputError, match=message):
        cw.train(followed(), **outcome, **options)
