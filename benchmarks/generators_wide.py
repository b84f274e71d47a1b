"""Peak memory of generate on a genome-wide cohort, with every model in turn in one process.

python benchmarks/generators_wide.py COHORT [MODEL...]
"""

import resource
import sys
import time
from pathlib import Path

import cohortwise as cw
from cohortwise.generators import GENERATORS
from cohortwise.stats.fidelity.markers import dead_in_a_resample


def main() -> None:
    folder = Path(sys.argv[1])
    cohort = cw.read(folder / "expression.csv.gz", samples=folder / "samples.csv")
    real = cohort.expression
    print(cohort, f"median total {real.sum(axis=1).median():.3g}")
    usual = dead_in_a_resample(real.to_numpy(), len(real))
    print(f"A resample of the real samples: {usual:.0f} genes all zero")
    for model in sys.argv[2:] or (name for name in GENERATORS if name != "repeat"):
        start = time.process_time()
        result = cw.generate(
            cohort, "label", model=model, fidelity=model == "copula", repeats=1, jobs=1
        )
        assert result.cohort is not None
        made = result.cohort.expression
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts kilobytes
        print(
            f"{model}: {time.process_time() - start:.1f} CPU s, peak so far {peak:.2f} GB, "
            f"median total {made.sum(axis=1).median():.3g}, "
            f"{(real.any() & ~made.any()).sum()} of {real.any().sum()} genes all zero",
            flush=True,
        )
        if model == "copula":
            print(result.headline[["synthetic", "real"]].round(3).to_string())


if __name__ == "__main__":
    main()
