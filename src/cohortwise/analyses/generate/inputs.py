"""The files beside the real samples: a test cohort, a cohort to transfer from, marker groups."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cohortwise.analyses.confounding import telling_columns
from cohortwise.analyses.external import onto_scale
from cohortwise.analyses.patients import find_patients
from cohortwise.analyses.selection import apply_where, find_category, labelled
from cohortwise.analyses.synthetic_rows import real_samples
from cohortwise.arrays import Integers
from cohortwise.cohort import Cohort
from cohortwise.errors import InputError
from cohortwise.io.context import Reading
from cohortwise.io.files import existing, plain_suffix
from cohortwise.io.gene_sets import matching_keys, read_gmt
from cohortwise.io.identifiers import match_genes
from cohortwise.io.mirna_clusters import read_clusters
from cohortwise.io.reading import read
from cohortwise.model.synthesis import Profiles
from cohortwise.options.generate import GenerateOptions
from cohortwise.options.reading import UNLOGGED
from cohortwise.stats.moments import gene_means

_WELL_EXPRESSED, _MOST_GROUPED = 64, 150


@dataclass
class Inputs:
    """The real samples to learn from. ``log`` gathers the notes and checksums of every file."""

    cohort: Cohort
    label: str | None
    group: str | None
    classes: list[str]
    real: Profiles
    log: Reading = field(default_factory=Reading)

    @classmethod
    def select(cls, cohort: Cohort, options: GenerateOptions) -> "Inputs":
        cohort, label = apply_where(cohort, options.where), options.label
        cohort = labelled(cohort, label) if label else real_samples(cohort)
        codes, classes = np.zeros(len(cohort.samples), dtype=int), ["all"]
        if label:
            codes, names = pd.factorize(cohort.categories(label), sort=True)
            classes, label = list(names), str(cohort.column(label).name)
            cohort = cohort.noting(
                *(
                    f'"{name}" alone tells the label with a balanced accuracy of {score:.2f}. The '
                    "synthetic classes differ by that origin too, and the scores cannot see it."
                    for name, score in telling_columns(cohort, label, options.study).items()
                )
            )
        cohort = _well_measured(cohort, codes)
        values = cohort.expression.to_numpy(dtype=float)
        inputs = cls(cohort, label, options.group, classes, Profiles(values, codes))
        inputs.log.notes += cohort.notes
        inputs.log.inputs |= cohort.provenance.get("inputs", {})
        return inputs

    @property
    def genes(self) -> list[str]:
        return list(self.cohort.expression)

    def other_patients(self, source: Any, sheet: Any, role: str) -> Cohort:
        """A real cohort on the same genes, without the patients that the two share."""
        other = onto_scale(real_samples(self._read(source, sheet)), self.cohort.scale)
        other = self._on_our_genes(other, role)
        measured = other.expression.notna().any().to_numpy()
        apart = partial(pd.DataFrame.add_suffix, suffix=f".{role}", axis=0)  # ids may recur
        both = Cohort(
            pd.concat([self.cohort.expression, apart(other.expression)]).loc[:, measured],
            pd.concat([self.cohort.samples, apart(other.samples)]),
            other.scale,
        )
        ours, theirs = np.split(find_patients(both, self.group)[0], [len(self.real.labels)])
        if (shared := np.isin(theirs, ours)).all():
            raise InputError(f"Every sample of --{role} is of a patient in the input.")
        if shared.any():
            self.log.note(f"--{role}: {shared.sum()} samples of the input's patients are left out.")
        return other.subset(~shared)

    def test(self, source: Any, sheet: Any) -> Profiles:
        return self._profiles(self.other_patients(source, sheet, "test"), "test")

    def made_elsewhere(self, source: Any, sheet: Any) -> Profiles:
        """Other tools write fractional and negative counts, so the scale is taken on trust."""
        other = self._read(source, sheet)
        other = replace(other, scale=self.cohort.scale, notes=())
        profiles = self._profiles(self._on_our_genes(other, "synthetic"), "synthetic")
        unusable = ~np.isfinite(profiles.values)
        if n_unusable := unusable[:, ~unusable.all(axis=0)].any(axis=1).sum():
            raise InputError(
                f"{n_unusable:,} samples of --synthetic have missing or infinite values. Filling "
                "those in would flatter their generator; remove the samples to score the rest."
            )
        self.log.note(f"--synthetic is taken to be on the input's scale, {other.scale}.")
        if other.scale in UNLOGGED and (n_negative := (profiles.values < 0).sum()):
            self.log.note(f"--synthetic: {n_negative:,} negative values are scored as 0.")
            return profiles._replace(values=np.maximum(profiles.values, 0))
        return profiles

    def marker_groups(self, path: Path) -> list[Integers]:
        """Positions of each group's well expressed markers, for the smallest groups."""
        file = self.recorded(path)
        is_gff = plain_suffix(file) in (".gff", ".gff3")
        named = read_clusters(file) if is_gff else list(read_gmt(file).members.values())
        keys = matching_keys([*self.genes, *{name for group in named for name in group}])
        least = _WELL_EXPRESSED if self.cohort.scale == "counts" else -np.inf
        usable = np.flatnonzero(gene_means(self.real.values) >= least)
        genes = self.genes
        position = {keys[genes[at]]: at for at in usable.tolist()}
        found = [{position[keys[n]] for n in group if keys[n] in position} for group in named]
        groups, markers = [], set[int]()
        for group in sorted((group for group in found if len(group) > 1), key=len):
            if len(markers | group) <= _MOST_GROUPED:
                markers |= group
                groups.append(np.array(sorted(group)))
        if not groups:
            raise InputError(
                f"No group in {file.name} has 2 to {_MOST_GROUPED} of the well expressed genes, "
                f"which are named like {genes[0]}."
            )
        self.log.note(
            f"Partial correlations are compared within {len(groups)} of the {len(named):,} groups "
            f"in {file.name}: {len(markers)} well expressed markers, the smallest groups first."
        )
        return groups

    def recorded(self, path: Path) -> Path:
        file = existing(path)
        self.log.record(file)
        return file

    def _read(self, source: Any, sheet: Any) -> Cohort:
        other = read(source, samples=sheet, known_genes=self.genes)
        self.log.inputs |= other.provenance.get("inputs", {})
        return other

    def _on_our_genes(self, other: Cohort, role: str) -> Cohort:
        other = match_genes(other, self.genes, self.cohort.provenance.get("gene_mapping", {}))
        self.log.notes += [f"--{role}: {note}" for note in other.notes]
        absent = other.expression.isna().all()
        if absent.mean() > 0.5:
            raise InputError(
                f"--{role} lacks {absent.sum():,} of the input's {len(absent):,} genes, such as "
                f"{absent.idxmax()}. Check the identifiers, or cut the input to the shared genes."
            )
        if absent.any():
            self.log.note(f"--{role} lacks {absent.sum():,} of the {len(absent):,} genes.")
        return other

    def _profiles(self, other: Cohort, role: str) -> Profiles:
        if not self.label:
            return Profiles(other.expression.to_numpy(), np.zeros(len(other.samples), dtype=int))
        if other.samples.columns.empty:
            raise InputError(f"With --label, --{role} needs its sheet as --{role}-samples.")
        names = other.categories(self.label).dropna()
        codes = {
            name: self.classes.index(find_category(name, self.classes, f"A class of --{role}"))
            for name in names.unique()
        }
        if n_unlabelled := len(other.samples) - len(names):
            self.log.note(f"--{role}: {n_unlabelled} samples have no label and are left out.")
        return Profiles(
            other.expression.loc[names.index].to_numpy(), names.map(codes).to_numpy(int)
        )


def _well_measured(cohort: Cohort, labels: Integers) -> Cohort:
    """Without the genes whose values would be mostly made up in some class."""
    is_missing = cohort.expression.isna()
    if not is_missing.to_numpy().any():
        return cohort
    sparse = (is_missing.groupby(labels).mean() > 0.5).any()
    if sparse.all():
        raise InputError("Every gene is missing in over half the samples of a class.")
    if sparse.any():
        cohort = replace(cohort, expression=cohort.expression.loc[:, ~sparse]).noting(
            f"{sparse.sum():,} genes, such as {sparse.idxmax()}, are missing in over half the "
            "samples of a class and are left out."
        )
    if n_missing := is_missing.loc[:, ~sparse].to_numpy().sum():
        cohort = cohort.noting(
            f"{n_missing:,} missing values are filled with random measured ones of their gene. "
            "That weakens correlations, also in the real samples that are scored against."
        )
    return cohort
