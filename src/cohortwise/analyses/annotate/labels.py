"""One column of the sample sheet as codes, with the samples that can teach it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortwise.analyses.merged_cohorts import refuse_kept_label
from cohortwise.analyses.patients import find_patients
from cohortwise.arrays import Integers, Mask
from cohortwise.cohort import Cohort
from cohortwise.errors import InputError
from cohortwise.options.annotate import AnnotateOptions
from cohortwise.stats.splits import FEWEST_PATIENTS, patients_per_class
from cohortwise.wording import counted, some

_PLACEHOLDER = r"(?i)unknown|unspecified|missing|not (available|reported|collected|known)|\?+"
_MOST_SINGLES = 10


@dataclass(frozen=True, eq=False)
class Labels:
    """Each sample's class, patient and study as a code. A class of -1 is not learnt from."""

    name: str
    given: pd.Series
    classes: list[str]
    codes: Integers
    patients: Integers
    studies: Integers
    study_names: list[str]
    notes: list[str]

    @property
    def teaching(self) -> Integers:
        return np.flatnonzero(self.codes >= 0)

    @property
    def class_sizes(self) -> Integers:
        """Patients in each class."""
        return patients_per_class(self.codes[self.teaching], self.patients[self.teaching])


def given_values(cohort: Cohort, name: str) -> tuple[pd.Series, list[str]]:
    """The column as text, in which a word for "we do not know" is no class."""
    refuse_kept_label(cohort, name)
    given = cohort.categories(name)
    vague = given.str.fullmatch(_PLACEHOLDER).fillna(False).astype(bool)
    note = (
        f'In "{name}", {some(given[vague].unique())} is taken as no label '
        f"({counted(vague.sum(), 'sample')})."
    )
    return given.mask(vague), [note] if vague.any() else []


def code_labels(cohort: Cohort, name: str, blank: Mask, options: AnnotateOptions) -> Labels:
    """Code a column, and refuse one that cannot be learnt."""
    given, notes = given_values(cohort, name)
    usable = given.mask(blank)
    sizes = usable.value_counts()
    if (singles := (sizes == 1).sum()) > _MOST_SINGLES and 2 * singles > sizes.sum():
        raise InputError(
            f'"{name}" has {len(sizes)} different values, {singles} of them in one sample each. '
            "Name a column of classes, or group its values into some."
        )
    if small := sorted(sizes.index[sizes < options.min_class_size]):
        usable = usable.mask(usable.isin(small))
        notes.append(
            f'Classes of "{name}" with fewer than {options.min_class_size} samples are not '
            f"learnt: {some(small, 10)}."
        )
    codes, classes = pd.factorize(usable, sort=True)
    teaching = codes >= 0
    patients, enough = np.full(len(codes), -1), 0
    if teaching.any():
        patients[teaching], patient_notes = find_patients(
            cohort.subset(teaching), options.group, codes[teaching], options.study
        )
        notes += patient_notes
        enough = (patients_per_class(codes[teaching], patients[teaching]) >= FEWEST_PATIENTS).sum()
    if enough < 2:
        found = (
            some(f'"{value}" has {size}' for value, size in sizes.items()) or "no sample has one"
        )
        raise InputError(
            f'To learn "{name}", two of its classes need {FEWEST_PATIENTS} labelled patients each. '
            f"In samples: {found}."
        )
    studies, study_names = np.zeros_like(codes), []
    if options.study:
        origin = cohort.categories(options.study)
        if origin.name == given.name:
            raise InputError(f'"{name}" cannot be both a label and --study.')
        if missing := origin.isna().sum():
            notes.append(f'Samples with no "{options.study}" count as one study ({missing:,}).')
        studies, found_studies = pd.factorize(origin.fillna("(none)"), sort=True)
        study_names = list(found_studies)
    return Labels(name, given, list(classes), codes, patients, studies, study_names, notes)
