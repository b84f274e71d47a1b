import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import kstest

from cohortwise.errors import InputError
from cohortwise.io.examples import example
from cohortwise.stats.design import Design, NormalEquations
from cohortwise.stats.limma import limma
from cohortwise.stats.lowess import lowess
from cohortwise.stats.methods import fit_genes
from cohortwise.stats.multiple_testing import benjamini_hochberg

CASE = np.array([[-1.0, 1]])
GRADES = np.array([[-1.0, 0, 1], [-1, 1, 0]])


@pytest.fixture(scope="module")
def graded():
    cohort = example("breast-array")
    sheet = cohort.samples[["grade", "age"]].dropna().astype(float)
    design = np.column_stack([pd.get_dummies(sheet["grade"]), sheet["age"]]).astype(float)
    return cohort.expression.loc[sheet.index].to_numpy()[:, :300], design


def test_limma_agrees_with_r_on_contrasts_and_f(graded, r_answer):
    fit, r = limma(*graded, tested=3), r_answer("limma")
    assert_allclose(fit.effects(GRADES)[:, 0], r["effect"], atol=1e-6)
    assert_allclose(fit.statistics(GRADES)[:, 0], r["t"], atol=1e-6)
    assert_allclose(p := fit.p_values(GRADES)[:, 0], r["p"], rtol=1e-6)
    assert_allclose(benjamini_hochberg(p), r["adjusted"], rtol=1e-6)
    assert_allclose(fit.joint_test(GRADES), r[["f", "f_p"]].T, rtol=1e-6)


def test_limma_leaves_out_missing_values_as_r_does(graded, r_answer):
    values, design = graded
    sample, gene = np.indices(values.shape) + 1
    gaps = ((gene + 3 * sample) % 11 == 0) & (gene % 2 == 0)
    fit, r = limma(np.where(gaps, np.nan, values), design, tested=3), r_answer("limma")
    assert_allclose(fit.statistics(GRADES)[:, 0], r["gappy_t"], atol=1e-6)
    assert_allclose(fit.p_values(GRADES)[:, 0], r["gappy_p"], rtol=1e-6)


def test_a_gene_missing_in_a_whole_class_has_no_test_of_it(graded):
    values, design = graded[0].copy(), graded[1]
    values[design[:, 2] == 1, 0] = np.nan
    fit = limma(values, design, tested=3)
    assert np.isnan(fit.p_values(GRADES)[0]).tolist() == [True, False]
    assert fit.df[0] == (design[:, 2] == 0).sum() - 3


def test_limma_agrees_with_r_on_a_whole_array(shared_data):
    folder = shared_data / "reference" / "all-chiaretti"
    sheet, r = (
        pd.read_csv(folder / f"{n}.csv.gz", dtype={"sample": str}) for n in ("samples", "limma")
    )
    values = pd.read_csv(shared_data / "cohorts/all-chiaretti/expression.csv.gz", index_col=0)
    design = np.eye(2)[(sheet["condition"] == "case").to_numpy(dtype=int)]
    fit = limma(values[sheet["sample"]].to_numpy().T, design)
    assert_allclose(fit.statistics(CASE)[:, 0], r["t"], atol=1e-6)
    assert_allclose(fit.p_values(CASE)[:, 0], r["p"], rtol=1e-6)


@pytest.mark.parametrize("name", ["large", "few", "two", "paired", "covariate"])
def test_voom_agrees_with_r(count_case, name):
    case = count_case(name)
    fit = fit_genes(case.counts, case.design, method="voom", tested=2)
    assert_allclose(fit.statistics(CASE)[:, 0], case.r["voom_t"], atol=1e-6)
    assert_allclose(fit.p_values(CASE)[:, 0], case.r["voom_p"], rtol=1e-6)


def test_voom_agrees_with_r_on_whole_cohorts(reference_case):
    fit = fit_genes(reference_case.counts, reference_case.design, method="voom", tested=2)
    r = reference_case.r("voom")
    assert_allclose(fit.effects(CASE)[:, 0], r["logFC"], atol=1e-6)
    assert_allclose(fit.statistics(CASE)[:, 0], r["t"], atol=1e-6)


def test_lowess_agrees_with_r_on_tied_points(mirna, r_answer):
    x, y = np.log1p(mirna.expression.to_numpy()[:200, :2].T)
    r = r_answer("lowess")
    assert_allclose(np.interp(r["x"], *lowess(x.round(1), y, 0.3)), r["y"], atol=1e-6)


def test_p_values_are_uniform_and_the_prior_is_recovered_under_the_model():
    rng = np.random.default_rng(0)
    variances = 6 * 0.5 / rng.chisquare(6, 20_000)
    fit = limma(rng.normal(size=(8, 20_000)) * np.sqrt(variances), np.repeat(np.eye(2), 4, axis=0))
    assert fit.prior == pytest.approx((6, 0.5), rel=0.1)
    assert kstest(fit.p_values(CASE)[:, 0], "uniform").pvalue > 0.01


@pytest.mark.parametrize(("covariates", "patients"), [(0, False), (2, False), (0, True), (2, True)])
def test_normal_equations_match_the_plain_inverse(covariates, patients):
    rng = np.random.default_rng(1)
    pairs = np.tile(np.eye(6), (2, 1))[:, 1 : 6 if patients else 1]
    x = np.hstack([np.repeat(np.eye(2), 6, axis=0), rng.normal(size=(12, covariates)), pairs])
    weights, moments = rng.uniform(0.1, 5, (3, 12)), rng.normal(size=(3, x.shape[1]))
    equations = NormalEquations(Design(x, tested=2), weights)
    inverse = np.linalg.inv(np.einsum("si,gs,sj->gij", x, weights, x))
    assert_allclose(equations.solve(moments), np.matvec(inverse, moments))
    assert_allclose(equations.leverages(), weights * np.einsum("si,gij,sj->gs", x, inverse, x))
    assert_allclose(equations.log_determinant(), -np.linalg.slogdet(inverse)[1])


def test_a_confounded_design_is_refused():
    with pytest.raises(InputError, match="confounded"):
        limma(np.ones((4, 3)), np.ones((4, 2)))
