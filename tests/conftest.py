import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cohortwise.cohort import Cohort


@pytest.fixture(scope="session", autouse=True)
def _cache_outside_home(tmp_path_factory):
    """One cache of compiled programs for the run, which pytest-xdist's workers share."""
    folder = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        shared = folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder
        patch.setenv("COHORTWISE_CACHE", str(shared / "cache"))
        yield


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real cohorts and files beside the checkout, which is not distributed."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the shared data folder is absent")
    return folder


@pytest.fixture(scope="session")
def planted():
    """Makes a cohort in which class k is raised in its own few genes, from gene0 on."""

    def make(sizes=(20, 20), *, n_genes=60, effect=1.5, markers=4, counts=False, seed=0):
        rng = np.random.default_rng(seed)
        labels = np.repeat(np.arange(len(sizes)), sizes)
        values = rng.normal(size=(len(labels), n_genes)) + np.linspace(9, 5, n_genes)
        for label in range(1, len(sizes)):
            values[labels == label, (label - 1) * markers : label * markers] += effect
        if counts:
            values = rng.poisson(2**values * rng.uniform(0.5, 2, (len(labels), 1))).astype(float)
        index = pd.Index([f"s{seed}_{n}" for n in range(len(labels))], name="sample")
        names = np.array(["control", "case", *(f"type{k}" for k in range(2, len(sizes)))])
        return Cohort(
            pd.DataFrame(values, index, [f"gene{n}" for n in range(n_genes)]),
            pd.DataFrame({"label": names[labels]}, index),
            "counts" if counts else "log",
        )

    return make
