"""Join sample sheets to the expression, by id and never by position."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortwise.arrays import Integers
from cohortwise.errors import InputError
from cohortwise.io.cells import as_text, is_missing
from cohortwise.io.context import Reading
from cohortwise.io.draft import Draft
from cohortwise.io.headings import names_ids, names_row_numbers, names_samples
from cohortwise.io.sample_names import are_row_numbers, match_ids, r_name
from cohortwise.io.sheets import Sheet
from cohortwise.wording import counted, some

# Columns that readers fill, under which a sheet may know the samples.
_OTHER_NAMES = ("file", "title", "description")


@dataclass(frozen=True)
class _Link:
    """How a table's ``column`` matches the sample ids, or else their column ``through``."""

    part: str
    column: str
    through: str | None
    listed: list[str]
    found: Integers
    ways: dict[str, list[int]]

    @property
    def merit(self) -> tuple[int, bool, bool, int]:
        matched, exact = int((self.found >= 0).sum()), len(self.ways.get("exactly", ()))
        by_patient = "patient" in self.column.lower()
        return matched, self.through is None, names_samples(self.column) and not by_patient, exact


def join_sheets(draft: Draft, sheets: Sequence[Sheet], reading: Reading) -> None:
    """Add the sheets' columns to the draft's samples."""
    if sheets and draft.numbered:
        raise InputError(
            "The expression table has no sample ids, and a sheet is never joined by position. "
            "Add a column of ids, or put the sheet's columns into the table itself."
        )
    asked = reading.options.sample_column
    if asked and sheets and not any(asked in table for table in reading.sheets):
        raise InputError(
            f'--sample-column: the sheet has no column "{asked}". Its columns: '
            f"{some((name for table in reading.sheets for name in table), 20)}."
        )
    listed = np.zeros(len(draft.samples), dtype=bool)
    for sheet in [sheet for sheet in sheets if sheet.in_order]:
        _join_in_order(draft, sheet, reading)
        listed[:] = True
    pending = [sheet for sheet in sheets if not sheet.in_order]
    while pending:
        # A sheet of patients may match only once a sheet of samples has named their patients.
        links = [(link, i) for i, s in enumerate(pending) for link in _links(draft, s, asked)]
        if not links:
            raise _no_match(draft, pending[0])
        link, position = max(links, key=lambda pair: pair[0].merit)
        _join(draft, pending.pop(position), link, reading)
        listed |= link.found >= 0
    if sheets and not listed.all():
        absent = draft.samples.index[~listed]
        reading.note(f"Not in the sample sheet: {counted(len(absent), 'sample')} ({some(absent)}).")


def _links(draft: Draft, sheet: Sheet, asked: str | None) -> Iterator[_Link]:
    ids = draft.samples.index.tolist()
    for part, table in sheet.tables.items():
        columns: list[str] = [asked] if asked and asked in table else list(table.columns)
        for position, column in enumerate(columns):
            listed = [cell for cell in table[column].unique().tolist() if cell]
            is_named = column == asked or names_ids(column)
            if not (
                is_named or position == 0 or len(listed) > len(table) / 2 or sheet.row_per_file
            ):
                continue
            counts_rows = are_row_numbers(column, listed)
            others = [name for name in _OTHER_NAMES if name in draft.samples]
            shared = [column] if names_samples(column) and column in draft.samples else []
            for through in (None, *others, *shared):
                keys = ids if through is None else [as_text(k) for k in draft.samples[through]]
                codes, distinct = pd.factorize(np.array(keys, dtype=object))
                if through in others and len(distinct) < len(keys):
                    continue
                found, ways = match_ids(distinct.tolist(), listed)
                matched = (found >= 0).sum()
                # Ages or row numbers can match some numeric ids by chance.
                if counts_rows and (matched < len(ids) or _has_ids(table)):
                    continue
                if matched > (0 if is_named or position == 0 else min(len(ids), len(listed)) / 2):
                    yield _Link(part, column, through, listed, found[codes], ways)


def _has_ids(table: pd.DataFrame) -> bool:
    return any(names_ids(name) and not names_row_numbers(name) for name in table)


def _join(draft: Draft, sheet: Sheet, link: _Link, reading: Reading) -> None:
    table, ids = sheet.tables[link.part], draft.samples.index
    keys = [link.listed[i] if i >= 0 else None for i in link.found]
    if link.column in ids and link.column not in keys:
        raise InputError(f"{sheet.name} has no header. Add a first line that names its columns.")
    used = table[link.column].isin(set(keys))
    rows = _one_row_each(table[used], link.column, sheet, reading)
    joined = rows.set_index(link.column, drop=False).reindex(keys)

    where = f'{sheet.name} ("{link.part}")' if len(sheet.tables) > 1 else sheet.name
    if link.through or link.column not in ("", table.columns[0]) or len(sheet.tables) > 1:
        reading.note(f'Samples were matched to the column "{link.column}" of {where}.')
    for way, positions in link.ways.items():
        if way != "exactly" and link.through is None:
            reading.note(
                f"{counted(len(positions), 'sample')} matched {where} {way}, such as "
                f'"{ids[positions[0]]}" and "{keys[positions[0]]}".'
            )
    if extra := [key for key in table.loc[~used, link.column].unique() if key]:
        reading.note(
            f"In {where} but without expression: {counted(len(extra), 'id')} ({some(extra)})."
        )
    if link.through is None:
        # Where R mangled an id, the sheet has the original.
        restored = [
            key if key and r_name(key) == own else own for own, key in zip(ids, keys, strict=True)
        ]
        draft.samples.index = pd.Index(restored)
        is_only_ids = link.column == table.columns[0] and not names_samples(link.column)
        same = all(key in (None, own) for own, key in zip(restored, keys, strict=True))
        if (
            same
            and (is_only_ids or link.column.lower() == "sample")
            and not _is_asked(link, reading)
        ):
            joined = joined.drop(columns=link.column)
    _add_columns(draft, joined.drop(columns="", errors="ignore"), where, reading)


def _is_asked(link: _Link, reading: Reading) -> bool:
    return link.column.casefold() in reading.asked_columns


def _one_row_each(rows: pd.DataFrame, key: str, sheet: Sheet, reading: Reading) -> pd.DataFrame:
    repeated = rows[rows[key].duplicated(keep=False)]
    if repeated.empty:
        return rows
    differs = repeated.drop(columns="", errors="ignore").groupby(key).nunique() > 1
    conflicts = differs.columns[differs.any()]
    if len(conflicts) and not sheet.row_per_file:
        raise InputError(
            f"{sheet.name} lists {some(differs.index[differs.any(axis=1)])} more than once, with "
            f"different {some(conflicts)}. Keep one row for each sample, or name another column "
            "of ids with --sample-column."
        )
    left_out = f" Columns that differ between them were left out: {some(conflicts)}."
    reading.note(f"Repeated rows of {sheet.name} count once." + left_out * bool(len(conflicts)))
    return rows.drop(columns=conflicts).drop_duplicates(key)


def _join_in_order(draft: Draft, sheet: Sheet, reading: Reading) -> None:
    (table,) = sheet.tables.values()
    if len(table) != len(draft.samples):
        raise InputError(
            f"{sheet.name} labels {len(table):,} samples, but the expression table has "
            f"{len(draft.samples):,}. A CLS file fits only the table that it was written for."
        )
    reading.note(
        f"{sheet.name} has no ids, so it was taken to follow the order of the samples. Its "
        f"labels are in the column {some(table.columns)}."
    )
    _add_columns(draft, table, sheet.name, reading)


def _add_columns(draft: Draft, table: pd.DataFrame, where: str, reading: Reading) -> None:
    table = table.set_axis(draft.samples.index)
    for name in table.columns.intersection(draft.samples.columns):
        old, new = (part[name].astype(object).map(as_text) for part in (draft.samples, table))
        gaps = new.map(is_missing)
        if changed := (~gaps & ~old.map(is_missing) & (old != new)).sum():
            reading.note(f'{where} replaced "{name}" for {counted(changed, "sample")}.')
        table[name] = np.where(gaps, old, new)
    kept = draft.samples.drop(columns=table.columns, errors="ignore")
    draft.samples = pd.concat([table, kept], axis=1)


def _no_match(draft: Draft, sheet: Sheet) -> InputError:
    table = next(iter(sheet.tables.values()))
    if table.empty:
        return InputError(f"{sheet.name} lists no samples.")
    column = next(filter(names_samples, table.columns), table.columns[0])
    return InputError(
        f"No sample of the expression table ({some(draft.samples.index, 3)}) is in {sheet.name}, "
        f'whose column "{column}" has {some(table[column], 3)}. Samples are joined by id: make '
        "the ids agree. If those first ids are genes, give --genes-in."
    )
