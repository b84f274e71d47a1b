"""Seeded RNA-seq counts with gene modules, studies, tissues, a label and survival times."""

from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from cohortwise.io.csv_output import write_csv

SIZES = {"small": (2_000, 60), "usual": (25_000, 250), "large": (25_000, 2_500)}
N_MODULES, N_STUDIES, N_TISSUES, PANEL_GENES = 30, 4, 6, 50


def simulate(folder: Path, n_genes: int, n_samples: int) -> None:
    """Write the cohort, one of its samples, a panel of its genes, and last the sample sheet."""
    rng = np.random.default_rng([n_genes, n_samples])
    status, study, tissue = (rng.permutation(n_samples) % n for n in (2, N_STUDIES, N_TISSUES))
    modules = rng.normal(size=(N_MODULES, n_samples))

    def effects(n_factors: int, share_of_genes: float, sd: float) -> np.ndarray:
        shape = n_genes, n_factors
        return rng.normal(0, sd, shape) * (rng.random(shape) < share_of_genes)

    means = effects(N_MODULES, 0.05, 0.4) @ modules
    means += effects(2, 0.01, 0.5)[:, status]
    means += effects(N_STUDIES, 1, 0.2)[:, study]
    means += effects(N_TISSUES, 0.02, 1)[:, tissue]
    levels = rng.normal(4, 2.3, (n_genes, 1))
    means = np.exp(means + levels + rng.normal(0, 0.3, n_samples))
    dispersions = (0.08 + 2 / np.exp(levels).clip(1)) * rng.lognormal(0, 0.5, (n_genes, 1))
    counts = rng.negative_binomial(1 / dispersions, 1 / (1 + means * dispersions))

    known = pd.read_csv(files("cohortwise") / "data/genesets/human_gene_ids.tsv.gz", sep="\t")
    genes = pd.Index(rng.choice(known["symbol"].unique(), n_genes, replace=False), name="gene")
    samples = pd.Index([f"S{n:04}" for n in range(n_samples)], name="sample")
    table = pd.DataFrame(counts, genes, samples, copy=False)
    death = rng.exponential(80 * np.exp(-0.5 * modules[:3].sum(axis=0)))
    last_seen = rng.uniform(24, 180, n_samples)
    sheet = {
        "status": np.array(["control", "case"])[status],
        "study": [f"lab{n}" for n in study],
        "tissue": np.where(rng.random(n_samples) < 0.2, "", [f"tissue{n}" for n in tissue]),
        "months": np.minimum(death, last_seen).round(1) + 0.1,
        "died": (death < last_seen).astype(int),
    }
    folder.mkdir(parents=True, exist_ok=True)
    write_csv(table, folder / "expression.csv")
    write_csv(table.iloc[:, :1], folder / "one_sample.csv")
    write_csv(table[levels[:, 0] > 4].head(PANEL_GENES), folder / "panel.csv")
    write_csv(pd.DataFrame(sheet, samples), folder / "samples.csv")
