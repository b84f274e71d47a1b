import numpy as np
import pandas as pd
import pytest

from cohortwise.cohort import Cohort


@pytest.fixture(scope="session")
def followed():
    """Makes a cohort whose log hazard is ``truth``: its first three genes, and stage."""

    def make(n=120, *, n_genes=40, effect=0.6, stage_effect=0.0, seed=0):
        rng = np.random.default_rng(seed)
        values, stage = rng.normal(size=(n, n_genes)), rng.integers(1, 4, n)
        truth = effect * values[:, :3].sum(axis=1) + stage_effect * (stage - 2)
        fails, leaves = rng.exponential(80, n) * np.exp(-truth), rng.uniform(10, 200, n)
        index = pd.Index([f"p{seed}_{number}" for number in range(n)], name="sample")
        sheet = {
            "months": np.minimum(fails, leaves).round(1),
            "relapse": (fails < leaves).astype(int),
            "stage": stage,
            "site": np.where(np.arange(n) % 3, "north", "south"),
            "truth": truth,
        }
        genes = [f"gene{number}" for number in range(n_genes)]
        return Cohort(pd.DataFrame(values + 8, index, genes), pd.DataFrame(sheet, index), "log")

    return make


@pytest.fixture(scope="session")
def outcome():
    return {"time": "months", "event": "relapse", "horizon": 60, "jobs": 1}


@pytest.fixture(scope="session")
def quick(outcome):
    return outcome | {"folds": 4, "permutations": 0}
