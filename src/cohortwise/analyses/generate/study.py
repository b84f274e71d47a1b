"""The pilot study: every setting on the same pilots, and what each option changes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from cohortwise.analyses.duration import announce_generators
from cohortwise.analyses.generate.inputs import Inputs
from cohortwise.analyses.generate.settings import Setting
from cohortwise.analyses.patients import find_patients
from cohortwise.arrays import Floats, Integers
from cohortwise.errors import InputError
from cohortwise.model.synthesis import Blueprint, Profiles, filled
from cohortwise.options.generate import GenerateOptions
from cohortwise.stats.splits import Split, draw_seed, patients_per_class
from cohortwise.validation.fidelity import METRICS
from cohortwise.validation.pilots import Trial, draw_pilot, run_trial
from cohortwise.validation.runner import Arrays, run_folds, unpack

KEYS = ["model", "pilot_size", *Setting._fields[1:]]
_FEWEST_PATIENTS, _ENOUGH_UNSEEN = 4, 20


@dataclass(frozen=True, eq=False)
class Study:
    """``runs`` has a row for each setting, pilot and metric. ``pictures`` are of the first run.

    A setting that fails on any pilot of a size is in ``failures`` alone: the mean of its other
    pilots would flatter it. There are no pictures when that is the first.
    """

    runs: pd.DataFrame
    failures: pd.DataFrame
    pictures: Arrays

    def means(self) -> pd.DataFrame:
        by_cell = self.runs.groupby([*KEYS, "metric"], sort=False)
        return by_cell.agg(
            synthetic=("synthetic", "mean"),
            synthetic_sd=("synthetic", "std"),
            real=("real", "mean"),
            real_sd=("real", "std"),
            repeats=("repeat", "size"),
        ).reset_index()

    def gains(self) -> pd.DataFrame:
        """Each option's values less its first, on the same pilots, averaged over the others."""
        rows = []
        for model, runs in self.runs.groupby("model", sort=False):
            for option in KEYS[1:]:
                first, *others = runs[option].unique()
                paired_on = ["metric", "repeat", *(key for key in KEYS if key != option)]
                table = runs.pivot_table("synthetic", paired_on, option, sort=False)
                for value in others:
                    paired = (table[value] - table[first]).dropna()
                    by_pilot = paired.groupby(["metric", "repeat"], sort=False).mean()
                    gaps = by_pilot.groupby("metric", sort=False)
                    margins = stdtrit(gaps.size() - 1, 0.975) * gaps.sem()
                    rows += [
                        (model, option, value, first, metric, gap, gap - margin, gap + margin)
                        for (metric, gap), margin in zip(gaps.mean().items(), margins, strict=True)
                    ]
        columns = ["model", "option", "value", "versus", "metric", "change", "low", "high"]
        return pd.DataFrame(rows, columns=columns)


def run_study(
    inputs: Inputs,
    makers: Mapping[Setting, Blueprint | Profiles],
    failed: Mapping[Setting, str],
    released: Floats,
    options: GenerateOptions,
) -> Study | None:
    """None, with a note, when there are too few patients to hold any out.

    ``failed`` has the settings that could not be made ready, and ``released`` the samples of each
    class that are written for a real one.
    """
    groups = inputs.marker_groups(options.marker_groups) if options.marker_groups else []
    real, rng = inputs.real, np.random.default_rng(options.seed)
    if options.test is None:
        splits = _pilots(inputs, options)
    else:
        test = inputs.test(options.test, options.test_samples)
        real = real.joined(test)
        seen, unseen = np.split(np.arange(len(real.labels)), [len(inputs.real.labels)])
        repeats = options.repeats if options.synthetic is None else 1
        splits = {("all", r): Split(seen, unseen, draw_seed(rng)) for r in range(repeats)}
        real, groups, makers = _on_measured_genes(real, test, groups, makers)
    if not splits:
        return None
    # Filled apart, the sets could be told by their fillings; filled by class, so could the classes.
    real = real._replace(values=filled(real._replace(labels=0 * real.labels), options.seed))
    cells = [(setting, pilot) for setting in makers for pilot in splits]
    trials = [Trial(makers[setting], splits[pilot], released) for setting, pilot in cells]
    trials[0] = replace(trials[0], pictures=("pca", "umap") if options.umap else ("pca",))
    fits = [(t.maker, len(t.split.train)) for t in trials if isinstance(t.maker, Blueprint)]
    announce_generators(fits, options.jobs)
    found = run_folds(
        partial(run_trial, real, inputs.cohort.scale, groups),
        trials,
        "Scoring against unseen samples",
        options,
    )
    reasons = {(setting, size): why for setting, why in failed.items() for size, _ in splits} | {
        (setting, size): unpack(each["failure"])
        for (setting, (size, _)), each in zip(cells, found, strict=True)
        if "failure" in each
    }
    scored = {
        (setting, size, repeat): each
        for (setting, (size, repeat)), each in zip(cells, found, strict=True)
        if (setting, size) not in reasons
    }
    if not scored:
        raise InputError(next(iter(reasons.values())))
    if (n_unseen := min(each["sizes"][1] for each in scored.values())) < _ENOUGH_UNSEEN:
        inputs.log.note(f"With {n_unseen} unseen samples, even a poor generator may score well.")
    rows = [
        setting.cells()
        | {"pilot_size": size, "repeat": repeat + 1, "metric": name, "synthetic": s, "real": r}
        for (setting, size, repeat), each in scored.items()
        for name, s, r in zip(METRICS, *each["scores"], strict=True)
    ]
    runs = pd.DataFrame(rows, columns=[*KEYS, "repeat", "metric", "synthetic", "real"])
    failures = [s.cells() | {"pilot_size": n, "reason": why} for (s, n), why in reasons.items()]
    return Study(
        runs.dropna(subset=["synthetic", "real"], how="all"),
        pd.DataFrame(failures, columns=[*KEYS, "reason"]),
        scored.get((cells[0][0], *cells[0][1]), {}),
    )


def _pilots(inputs: Inputs, options: GenerateOptions) -> dict[tuple[str, int], Split]:
    labels = inputs.real.labels
    patients, notes = find_patients(inputs.cohort, options.group, labels, options.study)
    inputs.log.notes += notes
    sizes = patients_per_class(labels, patients)
    if (few := sizes < _FEWEST_PATIENTS).any():
        listed = f" of {', '.join(np.array(inputs.classes)[few])}" if inputs.label else ""
        inputs.log.note(f"Fidelity{listed} is not scored: that takes {_FEWEST_PATIENTS} patients.")
    if few.all():
        return {}
    if max(options.pilot_size, default=0) > (most := sizes[~few].min() - 2):
        raise InputError(f"--pilot-size can be at most {most}, to leave samples to score against.")
    wanted = {str(size): np.where(few, 0, size) for size in options.pilot_size}
    return {
        (name, r): draw_pilot(labels, patients, size, np.random.default_rng([options.seed, r]))
        for name, size in (wanted or {"half": np.where(few, 0, sizes // 2)}).items()
        for r in range(options.repeats)
    }


def _on_measured_genes(
    real: Profiles,
    test: Profiles,
    groups: list[Integers],
    makers: Mapping[Setting, Blueprint | Profiles],
) -> tuple[Profiles, list[Integers], dict[Setting, Blueprint | Profiles]]:
    """Only the genes that every file has can be compared."""
    files = [test, *(maker for maker in makers.values() if isinstance(maker, Profiles))]
    kept = np.flatnonzero(np.all([np.isfinite(f.values).any(axis=0) for f in files], axis=0))
    cut: dict[Setting, Blueprint | Profiles] = {
        setting: maker.genes(kept)
        if isinstance(maker, Profiles)
        else replace(maker, genes=[maker.genes[at] for at in kept])
        for setting, maker in makers.items()
    }
    return real.genes(kept), [np.flatnonzero(np.isin(kept, group)) for group in groups], cut
