"""The two augmentation sweeps on the tuberculosis counts, beside eager PyTorch at full width.

Each would run for days, so parts of one fold are timed and scaled up: some epochs of every GAN of
both classes, and the classifiers of two gene counts and one factor. Ours pays for its compilation
and its principal components in every fold, for preparing and ranking the genes, and for its control
arms. The peer pays for training alone, and gets the same filtered genes.

On the CPU both sides are held to one core and timed in CPU seconds, as folds share nothing. With
--device cuda the times are wall seconds; give --longer 100 there.
"""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cohorts
import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import cohortwise as cw
from cohortwise.generators import GENERATORS
from cohortwise.generators.spaces import SPACES
from cohortwise.options.base import with_files
from cohortwise.preprocess import STEPS

COHORT, GANS = "tb-rnaseq-6studies", ("gan", "wgan-gp")
PROTOCOLS = {"components": "augmentation-sweep", "scaled-genes": "augmentation-sweep-full"}
EPOCHS, GENES, FACTOR = {"components": 10, "scaled-genes": 1}, [200, 600], 3
SWEEP = with_files({"protocol": "augmentation-sweep"})


def timed(clock: Callable[[], float], work: Callable[[], Any]) -> tuple[float, Any]:
    start = clock()
    done = work()
    return clock() - start, done


def first_fold(cohort: cw.Cohort) -> tuple[np.ndarray, np.ndarray]:
    labels = pd.factorize(cohort.samples["label"])[0]
    rows, _ = next(StratifiedKFold(SWEEP["folds"]).split(labels, labels))
    steps = STEPS["filter"](min_count=10, min_samples=10), STEPS["tmm"](), STEPS["log2"]()
    return make_pipeline(*steps).fit_transform(cohort.expression.to_numpy()[rows]), labels[rows]


def our_gan(
    name: str, real: np.ndarray, output: str, epochs: int, clock: Callable[[], float]
) -> np.ndarray:
    """The seconds of one network's whole training, and of those, one epoch's."""
    from cohortwise.nets.loop import train

    generator, rng = GENERATORS[name](**SWEEP["parameters"][name]), np.random.default_rng(0)
    learner = generator._learner(output)
    start, network = timed(clock, partial(learner.initial, real.shape[1], 0, rng))
    run = partial(train, learner, network, (real, real[:, :0]), batch_size=len(real), rng=rng)
    first, short, long = (timed(clock, partial(run, epochs=n))[0] for n in (1, 1, 1 + epochs))
    epoch = (long - short) / epochs  # what is left of the first run is compiling and setting up
    return np.array([start + first + epoch * (generator.epochs - 1), epoch])


def classifier_share(n_augmented_arms: int, n_timed_arms: int) -> float:
    """The share of a fold's training rows that was timed: the plain arm, and some at one factor."""
    rows = len(SWEEP["genes"]) * (1 + n_augmented_arms * sum(1 + f for f in SWEEP["factor"]))
    return len(GENES) * (1 + n_timed_arms * (1 + FACTOR)) / rows


def our_fold_without_gans(cohort: cw.Cohort, n_rows: int, clock: Callable[[], float]) -> float:
    """A first run pays for preparing, ranking and compiling; two more price the gene counts."""
    part = {"augment": "none,mix", "factor": FACTOR, "train_size": n_rows, "repeats": 1, "jobs": 1}
    run = partial(cw.evaluate, cohort, "label", protocol=PROTOCOLS["components"], **part)
    first, short, long = (
        timed(clock, partial(run, genes=genes))[0] for genes in ([50, *GENES], [50], [50, *GENES])
    )
    return first + (long - short) / classifier_share(4, 2)


def run_peer(python: str, device: str, fold: dict[str, Any], epochs: dict[str, int]) -> Any:
    part = {name: GENERATORS[name](**SWEEP["parameters"][name]).get_params() for name in GANS}
    part |= {"mlp": SWEEP["parameters"]["mlp"], "epochs": epochs}
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "fold.npz"), Path(folder, "part.json")
        np.savez(files[0], **fold)
        files[1].write_text(json.dumps(part | {"genes": GENES, "factors": [0, FACTOR]}))
        command = [python, Path(__file__).with_name("sweep_peer.py"), *files, device]
        one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
        return json.loads(subprocess.check_output(command, env=one_thread))


def main() -> None:
    parser = cohorts.parser(__doc__)
    parser.add_argument("peer_python", help="a Python with PyTorch")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--longer", type=int, default=1, help="time this many times the epochs")
    arguments = parser.parse_args()
    on_cpu = arguments.device == "cpu"
    os.environ["JAX_PLATFORMS"] = "cpu" if on_cpu else "cuda,cpu"
    os.environ["JAX_ENABLE_COMPILATION_CACHE"] = "false"
    if on_cpu:
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    threadpool_limits(1)
    clock = time.process_time if on_cpu else time.perf_counter
    epochs = {space: n * arguments.longer for space, n in EPOCHS.items()}
    cohort = cohorts.read(arguments.cohorts, COHORT)
    values, labels = first_fold(cohort)
    print(f"{values.shape[1]:,} genes; classes of {np.bincount(labels).tolist()}", flush=True)

    fold, outputs, ours = {"labels": labels}, {}, {}
    for space in PROTOCOLS:
        learn = partial(SPACES[space].learn, values, labels, 0, None)
        seconds, (learnt, codes) = timed(clock, learn)
        fold[space], outputs[space] = codes.astype(np.float32), learnt.output
        ours[space] = len(GANS) * seconds
    found = run_peer(arguments.peer_python, arguments.device, fold, epochs)
    peer = dict.fromkeys(PROTOCOLS, 0.0)
    for space in PROTOCOLS:
        for name in GANS:
            whole, epoch = sum(
                our_gan(name, fold[space][labels == label], outputs[space], epochs[space], clock)
                for label in np.unique(labels)
            )
            theirs = found[f"{space} {name}"]
            ours[space] += whole
            peer[space] += theirs * SWEEP["parameters"][name]["epochs"]
            print(f"An epoch of {name} on {space}: {epoch:.3g} s; peer {theirs:.3g} s", flush=True)

    our_classifiers = our_fold_without_gans(cohort, len(labels), clock)
    peer_classifiers = found["classifiers"] / classifier_share(3, 1)
    print(f"A fold's classifiers: {our_classifiers:.0f} s; peer {peer_classifiers:.0f} s")
    hours = SWEEP["folds"] / 3600
    literal = (peer["scaled-genes"] + peer_classifiers) * hours
    print(f"Peer at full width: {literal:.3g} h")
    for space, protocol in PROTOCOLS.items():
        total = (ours[space] + our_classifiers) * hours
        print(
            f"{protocol}: {total:.3g} h, {literal / total:.1f}x; its GANs alone are "
            f"{peer[space] / ours[space]:.2f}x the peer's of the same width"
        )


if __name__ == "__main__":
    main()
