import numpy as np
import pandas as pd
import pytest
from scipy.stats import median_abs_deviation
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

from cohortwise.analyses.quality import QUANTILES, describe_samples
from cohortwise.cohort import Cohort


@pytest.mark.parametrize("shape", [(30, 200), (600, 12)])
def test_samples_are_described_as_by_scikit_learn_and_numpy(shape):
    rng = np.random.default_rng(0)
    values = rng.normal(8, 1, shape) * rng.lognormal(0, 0.3, (shape[0], 1))
    expression = pd.DataFrame(values).rename(index=str, columns=str)
    table, shares = describe_samples(Cohort(expression, expression[[]], "log"))
    exact = PCA(5, svd_solver="full").fit(values)
    np.testing.assert_allclose(table.filter(like="PC"), exact.transform(values), atol=1e-8)
    np.testing.assert_allclose(shares, exact.explained_variance_ratio_)
    quantiles = np.quantile(values, list(QUANTILES.values()), axis=1).T
    np.testing.assert_allclose(table[list(QUANTILES)], quantiles)
    far = np.log(NearestNeighbors(n_neighbors=3).fit(values).kneighbors()[0][:, -1])
    isolation = (far - np.median(far)) / median_abs_deviation(far, scale="normal")
    np.testing.assert_allclose(table["isolation"], isolation, atol=1e-8)
