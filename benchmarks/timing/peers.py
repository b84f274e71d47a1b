"""The peers in Python, for an environment with syng-bts. Arguments: as for peers.R."""

import json
import os
import sys
import time
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

# The peer's paper trains for 285 epochs or more, and its default for up to 1000.
EPOCHS = 100
GENES = 500
CORES = len(os.sched_getaffinity(0))
skipped = 0.0


def now() -> float:
    """The clock runs on through the work that is skipped."""
    return time.perf_counter() + skipped


def generate(counts: pd.DataFrame, sheet: pd.DataFrame, folds: int) -> pd.DataFrame:
    """One epoch of a conditional VAE, scaled by its quickest step. A fold is a pilot of half."""
    import syng_bts
    from torch.optim.optimizer import register_optimizer_step_post_hook

    global skipped
    steps = []
    register_optimizer_step_post_hook(lambda *_: steps.append(now()))
    settings = {"model": "CVAE1-10", "new_size": len(counts), "verbose": "silent"}
    result = syng_bts.generate(counts, groups=sheet["status"], epoch=1, **settings)
    epoch = np.diff(steps).min() * len(steps)
    skipped += epoch * ((1 + folds / 2) * EPOCHS - 1)
    return result.generated_data[counts.columns].clip(0, 1e9).round().astype(int).T


def plan(counts: pd.DataFrame, sheet: pd.DataFrame, folds: int) -> pd.DataFrame:
    """SyntheSize, with one draw at each size; it trains on four fifths of a size."""
    import syng_bts

    settings = {"model": "CVAE1-10", "epoch": EPOCHS, "new_size": 1000, "verbose": "silent"}
    pool = syng_bts.generate(counts, groups=sheet["status"], **settings)
    sizes, methods = [50, 100, 150, 200, 250], ["SVM", "KNN", "RF", "XGB"]
    return syng_bts.evaluate_sample_sizes(pool, sizes, n_draws=1, methods=methods, verbose=0)


def annotate(counts: pd.DataFrame, sheet: pd.DataFrame, folds: int) -> pd.DataFrame:
    """Calibrated logistic regression on the best genes, in folds and then on all; and t-SNE."""
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.decomposition import PCA
    from sklearn.feature_selection import SelectKBest
    from sklearn.linear_model import LogisticRegression
    from sklearn.manifold import TSNE
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from threadpoolctl import threadpool_limits

    global skipped
    values = counts.to_numpy(dtype=float)
    logs = np.log2(1 + values * (1e6 / values.sum(axis=1, keepdims=True)))
    known = sheet["tissue"].notna().to_numpy()
    steps = make_pipeline(SelectKBest(k=GENES), StandardScaler(), LogisticRegression(C=0.1))
    model = CalibratedClassifierCV(steps, cv=5, ensemble=False, method="temperature")
    rows = np.flatnonzero(known)[np.arange(known.sum()) % folds > 0]
    # One fit is timed, and the folds and the final fit are credited with a perfect spread.
    with threadpool_limits(1):
        start = now()
        model.fit(logs[rows], sheet["tissue"].to_numpy()[rows])
        skipped += ((folds + 1) / CORES - 1) * (now() - start)
    variable = logs[:, np.argsort(-logs.var(axis=0))[:1000]]
    places = TSNE(perplexity=min(30, len(logs) / 4)).fit_transform(PCA(30).fit_transform(variable))
    return pd.DataFrame(np.hstack([model.predict_proba(logs), places]), counts.index)


def main() -> None:
    command, folds, out, sheet_file, counts_file = sys.argv[1:]
    work = {"generate": generate, "plan": plan, "annotate": annotate}[command]
    for name in ("sklearn.calibration", "sklearn.manifold") if work is annotate else ["syng_bts"]:
        import_module(name)
    if work is not annotate:
        torch = import_module("torch")
        torch.set_flush_denormal(True)  # it can only make the peer faster
        torch.set_num_threads(1 if work is plan else CORES)  # so does one, for a tiny network
    counts = csv.read_csv(counts_file, csv.ReadOptions(block_size=2**24)).to_pandas()
    counts, sheet = counts.set_index("gene").T, pd.read_csv(sheet_file, index_col=0)
    start = now()
    table = work(counts, sheet, int(folds))
    seconds = now() - start
    csv.write_csv(pa.Table.from_pandas(table.rename(columns=str)), Path(out, "results.csv"))
    print(json.dumps({"work": seconds, "skipped": skipped}))


if __name__ == "__main__":
    main()
