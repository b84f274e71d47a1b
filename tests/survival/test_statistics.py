from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import CensoredData, logrank
from sklearn.metrics import roc_auc_score

import cohortwise as cw
from cohortwise.analyses.survival.hazards import hazard_table
from cohortwise.stats.survival.concordance import auc_at, c_index
from cohortwise.stats.survival.cox import RiskSets, fit_cox, proportional_hazards_p
from cohortwise.stats.survival.curves import kaplan_meier, log_rank
from cohortwise.stats.survival.outcomes import Outcomes

SHEET = Path(cw.__file__).parent / "data/examples/breast-array/samples.csv"


def outcomes_of(time, event, study=0):
    time = np.asarray(time, dtype=float)
    return Outcomes(time, np.asarray(event, dtype=bool), np.broadcast_to(study, len(time)))


@pytest.mark.parametrize("stratified", [False, True])
def test_tied_times_give_the_answers_of_r(stratified):
    sheet = pd.read_csv(SHEET).dropna()
    answers = pd.read_csv(Path(__file__).parent / "answers/breast-array.csv")
    answers = answers[answers["stratified"] == stratified].set_index("term")
    site = np.arange(1, len(sheet) + 1) % 3 * stratified
    outcomes = outcomes_of(sheet["months"], sheet["event"], site)
    groups = {"negative": (sheet["er"] == "negative").to_numpy()}
    table = hazard_table(outcomes, groups, sheet[["age", "size"]], {}, "negative")
    joint = table[table["analysis"] == "multivariate"].set_index("variable").loc[answers.index]
    columns = ["hazard_ratio", "low", "high", "p", "p_proportional"]
    assert_allclose(joint[columns], answers[columns], rtol=1e-6)
    ordered = c_index(outcomes, sheet["size"].to_numpy(dtype=float))
    ours = [
        log_rank(outcomes, sheet["grade"].to_numpy(dtype=int) - 1).chi_square,
        ordered.estimate,
        ordered.error,
        kaplan_meier(outcomes).area(60),
    ]
    theirs = answers[["grade_chi_square", "size_c_index", "size_c_error", "area"]].iloc[0]
    assert_allclose(ours, theirs, rtol=1e-8)


def test_the_nki_cohort_gives_the_answers_of_r(shared_data):
    def answer(name):
        return pd.read_csv(shared_data / f"reference/breast-nki/{name}.csv.gz")

    sheet, cox = answer("survival_input"), answer("cox").query("ties == 'efron'")
    outcomes, terms = outcomes_of(sheet["time"], sheet["event"]), sheet[cox["term"]].to_numpy()
    fit = fit_cox(RiskSets(outcomes), terms)
    ours = [fit.coefficients, fit.errors, proportional_hazards_p(outcomes, terms, fit)]
    assert_allclose(ours, cox[["coef", "se", "ph_p"]].T, rtol=1e-6)
    overall = [fit.log_likelihood, c_index(outcomes, terms @ fit.coefficients).estimate]
    assert_allclose(overall, cox[["loglik", "concordance"]].iloc[0], rtol=1e-8)
    test = log_rank(outcomes, sheet["group"].to_numpy() - 1)
    assert_allclose(test[:2], answer("logrank")[["chisq", "p"]].iloc[0], rtol=1e-7)
    medians = answer("km_medians_loglog").set_index("group")[["median", "lo", "hi"]]
    for group, theirs in answer("km_curve").groupby("group"):
        curve = kaplan_meier(outcomes.rows((sheet["group"] == group).to_numpy()))
        assert_allclose(curve.table(), theirs.drop(columns="group"), rtol=1e-7)
        assert_allclose(curve.median(), medians.loc[group])


def test_the_sign_of_the_log_rank_statistic_says_who_fares_worse(followed):
    sheet = followed().samples
    worse = (sheet["truth"] > 0).to_numpy()
    sides = [
        CensoredData.right_censored(part["months"], part["relapse"] == 0)
        for part in (sheet[worse], sheet[~worse])
    ]
    ours = log_rank(outcomes_of(sheet["months"], sheet["relapse"]), worse * 1).z
    assert ours == pytest.approx(logrank(*sides).statistic) and ours > 3


def test_the_auc_at_a_time_undoes_censoring():
    rng = np.random.default_rng(0)
    risk = rng.normal(size=4000)
    fails, leaves = rng.exponential(size=4000) * np.exp(-risk), rng.exponential(0.8, 4000)
    uncensored = roc_auc_score(fails <= 1, risk)
    assert auc_at(outcomes_of(fails, fails > 0), risk, 1).estimate == pytest.approx(uncensored)
    censored = outcomes_of(np.minimum(fails, leaves), fails < leaves)
    assert auc_at(censored, risk, 1).estimate == pytest.approx(uncensored, abs=0.015)


def test_a_term_that_repeats_another_or_has_no_events_gets_no_ratio(followed):
    sheet = followed().samples
    spared = (sheet["relapse"] == 0) & (np.arange(len(sheet)) < 30)
    markers = sheet[["stage"]].assign(again=2 * sheet["stage"], spared=spared * 1.0)
    outcomes = outcomes_of(sheet["months"], sheet["relapse"])
    table = hazard_table(outcomes, {"model": (sheet["truth"] > 0).to_numpy()}, markers, {}, "model")
    joint = table[table["analysis"] == "multivariate"].set_index("variable")["hazard_ratio"]
    assert joint.notna().to_dict() == {
        "model": True,
        "stage": True,
        "again": False,
        "spared": False,
    }
