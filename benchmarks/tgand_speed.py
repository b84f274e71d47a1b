"""A training step of T-GAN-D at 120 x 120, beside the same networks in eager PyTorch.

    python benchmarks/tgand_speed.py PEER_PYTHON [--device cuda] [--threads 2]

A step is three updates of the critic and one of the generator, on a batch of 32. Compilation is
timed apart. CPU seconds count every thread, so compare wall times on a GPU or an idle machine.
"""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np

N_GENES, SIDE = 14_042, 120
WIDTHS = {
    "narrow": {"filters": (8, 16), "generator_filters": (8, 8, 8, 4)},
    "wide": {"filters": (16, 32), "generator_filters": (32, 32, 16, 8)},
}


def fit_times(network: Any, steps: int) -> Any:
    """CPU and wall seconds of a fit on one batch, where an epoch is a step."""
    values = np.random.default_rng(0).normal(size=(network.batch_size, N_GENES))
    cpu, wall = time.process_time(), time.perf_counter()
    network.set_params(epochs=steps).fit(values, np.arange(len(values)) % 2)
    return np.array([time.process_time() - cpu, time.perf_counter() - wall])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer_python", help="a Python with PyTorch")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=1, help="a fold has one")
    parser.add_argument("--steps", type=int, default=5, help="take hundreds on a GPU")
    parser.add_argument("--widths", choices=WIDTHS, nargs="+", default=list(WIDTHS))
    arguments = parser.parse_args()
    os.environ.update(
        JAX_PLATFORMS=arguments.device,
        PJRT_NPROC=str(arguments.threads),
        XLA_PYTHON_CLIENT_PREALLOCATE="false",
        JAX_ENABLE_COMPILATION_CACHE="false",
    )
    from cohortwise.classifiers import TrainedDiscriminator

    for name in arguments.widths:
        network = TrainedDiscriminator(**WIDTHS[name], dropout=0.0, weight_decay=0.0)
        first, short, long = (fit_times(network, n) for n in (1, 1, 1 + arguments.steps))
        ours = (long - short) / arguments.steps
        settings = json.dumps(network.get_params() | vars(arguments) | {"side": SIDE})
        peer = [arguments.peer_python, Path(__file__).with_name("tgand_speed_peer.py"), settings]
        theirs = np.array(subprocess.check_output(peer).split(), dtype=float)
        for clock, a, b, compiling in zip(
            ("CPU", "wall"), ours, theirs, first - short, strict=True
        ):
            print(
                f"{name}, {clock}: {1e3 * a:.1f} ms against {1e3 * b:.1f} ms, {b / a:.2f}x; "
                f"{compiling:.1f} s to compile",
                flush=True,
            )


if __name__ == "__main__":
    main()
