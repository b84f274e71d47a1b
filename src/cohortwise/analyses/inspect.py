"""``inspect``: the cohort as it was understood, and what looks wrong in it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cohortwise.analyses.loading import load
from cohortwise.analyses.patients import find_patients, near_duplicates
from cohortwise.analyses.quality import describe_samples
from cohortwise.analyses.result import Result
from cohortwise.analyses.selection import apply_where
from cohortwise.arrays import Floats, Integers
from cohortwise.cohort import Cohort
from cohortwise.io.csv_output import cohort_tables
from cohortwise.io.outcomes import read_events, read_times
from cohortwise.io.sample_types import one_tumour_per_patient
from cohortwise.io.scale import DESCRIPTIONS
from cohortwise.options.inspect import InspectOptions
from cohortwise.wording import counted, some


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Inspection(Result):
    """A cohort and its checks.

    Attributes
    ----------
    quality
        For each sample its ``patient`` (samples that share a fold share the number), depth,
        quantiles, principal components, ``isolation``, and a ``flag`` that names its faults.
    variance_shares
        Of each principal component.
    duplicates
        Pairs of identical or nearly identical profiles.
    class_by_study
        Samples of each class (columns) in each study (rows), if both were named.
    follow_up
        How events and times were understood, if they were named.
    """

    command = "inspect"

    options: InspectOptions
    cohort: Cohort
    quality: pd.DataFrame
    variance_shares: Floats
    duplicates: pd.DataFrame
    class_by_study: pd.DataFrame | None
    follow_up: tuple[str, ...]

    @property
    def outliers(self) -> pd.DataFrame:
        return self.quality[self.quality["flag"] != ""]

    @property
    def class_sizes(self) -> pd.Series:
        label = self.options.label
        return self.cohort.categories(label).value_counts() if label else pd.Series(dtype=int)

    def confounding(self) -> str:
        """How far the study alone gives the class away."""
        table = self.class_by_study
        if table is None or min(table.shape) < 2:
            return ""
        if ((table > 0).sum(axis=1) == 1).all():
            return "Each study holds only one class: no analysis can tell class from study."
        total = table.to_numpy().sum()
        return (
            f"The study alone gives the right class for {table.max(axis=1).sum() / total:.0%} of "
            f"samples; always naming the largest class, for {table.sum().max() / total:.0%}."
        )

    def answer(self) -> list[str]:
        n_samples, n_genes = self.cohort.expression.shape
        n_patients = self.quality["patient"].nunique()
        patients = f" of {counted(n_patients, 'patient')}" if n_patients < n_samples else ""
        lines = [
            f"{counted(n_samples, 'sample')}{patients} and {counted(n_genes, 'gene')}, "
            f"read as {DESCRIPTIONS[self.cohort.scale]}."
        ]
        if self.options.label:
            sizes = [f"{size:,} {name}" for name, size in self.class_sizes.items()]
            unlabelled = n_samples - self.class_sizes.sum()
            rest = f"; {unlabelled:,} without one" if unlabelled else ""
            lines.append(f'Classes of "{self.options.label}": {some(sizes, 8) or "none"}{rest}.')
        lines += [*filter(None, [self.confounding()]), *self.follow_up]
        if len(flagged := self.outliers.index):
            lines.append(f"{counted(len(flagged), 'possible outlier')}: {some(flagged)}.")
        if len(self.duplicates):
            lines.append(f"{counted(len(self.duplicates), 'pair')} of near-duplicate profiles.")
        return lines

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = cohort_tables(self.cohort)
        tables |= {"quality.csv": self.quality, "duplicates.csv": self.duplicates}
        if len(self.cohort.genes.columns):
            tables["genes.csv"] = self.cohort.genes.rename_axis("gene")
        if self.class_by_study is not None:
            tables["class_by_study.csv"] = self.class_by_study
        return tables

    def findings(self) -> dict[str, Any]:
        return {
            "n_samples": len(self.quality),
            "n_patients": self.quality["patient"].nunique(),
            "n_genes": self.cohort.expression.shape[1],
            "scale": self.cohort.scale,
            "classes": self.class_sizes.to_dict(),
            "outliers": self.outliers["flag"].to_dict(),
            "near_duplicates": self.duplicates[["sample", "twin"]].to_numpy(),
        }


def inspect(cohort: Any, label: str | None = None, **given: Any) -> Inspection:
    """Check a cohort before analysing it. Nothing is left out or corrected for what is found.

    Parameters
    ----------
    cohort
        A :class:`Cohort`, or anything that :func:`cohortwise.read` takes.
    label
        A column of classes.
    given
        Any option of ``cohortwise inspect``.
    """
    cohort, options = load(cohort, InspectOptions, {"label": label, **given})
    cohort = apply_where(cohort, options.where)
    classes, studies = (cohort.categories(n) if n else None for n in (options.label, options.study))
    class_by_study = None
    if classes is not None and studies is not None:
        class_by_study = pd.crosstab(studies.to_numpy(), classes.to_numpy())
        class_by_study = class_by_study.rename_axis(index=studies.name, columns=None)
    patients, notes = find_patients(cohort, options.group)
    quality, shares = describe_samples(cohort)
    quality.insert(0, "patient", patients + 1)
    return Inspection(
        notes=(*cohort.notes, *notes),
        options=options,
        inputs=cohort.provenance.get("inputs", {}),
        cohort=cohort,
        quality=quality.rename_axis("sample"),
        variance_shares=shares,
        duplicates=near_duplicates(cohort),
        class_by_study=class_by_study,
        follow_up=_follow_up(cohort, patients, options),
    )


def _follow_up(cohort: Cohort, patients: Integers, options: InspectOptions) -> tuple[str, ...]:
    if not (options.event or options.time):
        return ()
    followed = one_tumour_per_patient(cohort, patients)
    lines = []
    if not followed.all():
        lines.append(
            f"Follow-up counts each patient once, without normal tissue: {followed.sum():,} of "
            f"{len(followed):,} samples."
        )
    if options.event:
        lines.append(read_events(cohort.column(options.event)[followed])[1])
    if options.time:
        times = read_times(cohort.column(options.time)[followed])
        span = "no times"
        if times.notna().any():
            span = "from {:g} to {:g}, median {:g}".format(*np.nanquantile(times, [0, 1, 0.5]))
        lines.append(f'"{times.name}": {span}, unknown {times.isna().sum():,}.')
    return tuple(lines)
