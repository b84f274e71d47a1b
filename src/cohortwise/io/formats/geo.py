"""GEO's text formats: series matrix, and SOFT for a data set, a family, a sample or a platform."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from cohortwise.errors import InputError
from cohortwise.io.cells import as_text
from cohortwise.io.context import Reading
from cohortwise.io.delimited import read_table
from cohortwise.io.draft import Draft
from cohortwise.io.files import Text, open_text
from cohortwise.io.formats.geo_samples import Fields, describe_samples
from cohortwise.io.gene_map import probe_genes
from cohortwise.io.headings import names_genes
from cohortwise.io.layout import genes_in_rows, measurements
from cohortwise.io.rows import split
from cohortwise.io.stacking import stack
from cohortwise.io.table import Table
from cohortwise.wording import some

is_geo = re.compile(
    r'"?!(Series|Sample)_|\^(DATABASE|DATASET|SERIES|SAMPLE|PLATFORM|Annotation)'
).match


@dataclass
class Record:
    """What a GEO file holds. Only the tables that were asked for are kept."""

    series: Fields = field(default_factory=lambda: defaultdict(list))
    samples: dict[str, Fields] = field(default_factory=dict)
    platforms: dict[str, pd.DataFrame] = field(default_factory=dict)
    matrix: Table | None = None
    profiles: dict[str, Draft] = field(default_factory=dict)


def read_geo(path: Path, reading: Reading) -> Draft:
    """The expression in a GEO file, with the samples' characteristics as the sheet."""
    record = _parse(path, reading, values=True)
    sheet = describe_samples(record.samples)
    if record.matrix is not None:
        draft = _from_matrix(record.matrix, list(record.samples), reading)
    elif record.profiles:
        draft = _from_profiles(record, reading)
    elif record.platforms and not record.samples:
        raise InputError(
            f"{path.name} describes a platform and holds no expression. Give it with --gene-map, "
            "after the series matrix."
        )
    else:
        files = some((url.rsplit("/", 1)[-1] for url in record.series["supplementary_file"]), 10)
        folder = "".join(record.series["supplementary_file"][:1]).rpartition("/")[0]
        where = f"Its supplementary files, at {folder}/, are: {files}" if files else "It lists none"
        raise InputError(
            f"{path.name} has no expression matrix, as is usual for sequencing; the values are in "
            f"supplementary files. {where}. Give one as the expression table, and this series "
            "with --samples."
        )
    draft.samples = sheet.reindex(draft.samples.index)
    sequenced = any("SRA" in fields["type"] for fields in record.samples.values())
    draft.array = not sequenced and not any("sequencing" in t for t in record.series["type"])
    return draft


def read_geo_sheet(path: Path, reading: Reading) -> pd.DataFrame:
    """The samples of a GEO file, without reading its values."""
    sheet = describe_samples(_parse(path, reading, values=False).samples)
    if sheet.empty:
        raise InputError(f"{path.name} describes no samples.")
    return sheet.reset_index(names="geo_accession")


def read_platform(path: Path, reading: Reading) -> pd.DataFrame | None:
    """The probes of a platform file, with the columns that name their genes."""
    return next(iter(_parse(path, reading, values=False).platforms.values()), None)


def _parse(path: Path, reading: Reading, *, values: bool) -> Record:
    record = Record()
    reading.record(path)
    # Submitters' descriptions come in any encoding, and a user cannot be asked to mend them.
    with open_text(path, errors="replace") as text:
        if text.peek(1)[0][1].startswith("^"):
            _parse_soft(text, record, reading, values=values)
        else:
            _parse_series_matrix(text, record, reading, values=values)
    return record


def _parse_series_matrix(text: Text, record: Record, reading: Reading, *, values: bool) -> None:
    entries: list[str] = []
    for _, line in text.lines:
        if line.lower().startswith("!series_matrix_table_begin"):
            break
        if line.startswith(("!", '"!')):
            entries.append(line)
        elif line.strip():
            # A line end inside a submitter's text has broken the entry above.
            entries[-1] += " " + line
    else:
        if values:
            raise InputError(f"{text.name} ends before its table: it is cut short. Get it again.")
    rows = [[as_text(cell) for cell in split(entry.rstrip("\t"), "\t")] for entry in entries]
    accessions = next((row[1:] for row in rows if row[0] == "!Sample_geo_accession"), [])
    record.samples = {accession: defaultdict(list) for accession in accessions}
    for key, *cells in rows:
        if key.startswith("!Series_"):
            record.series[key.removeprefix("!Series_")] += cells
        elif key.startswith("!Sample_") and accessions:
            if len(cells) > len(accessions):
                raise InputError(
                    f"{key} in {text.name} has {len(cells)} cells for {len(accessions)} samples."
                )
            for fields, cell in zip(record.samples.values(), cells, strict=False):
                fields[key.removeprefix("!Sample_")].append(cell)
    if values:
        record.matrix = _table(text.until("!series_matrix_table_end"), reading)


def _parse_soft(text: Text, record: Record, reading: Reading, *, values: bool) -> None:
    kind = name = ""
    fields = record.series
    subsets: list[Fields] = []
    for _, line in text.lines:
        key, _, value = (part.strip() for part in line.replace("\xa0", " ").partition("="))
        if key.startswith("^"):
            kind, name = key[1:].lower(), value
            fields = record.series if kind in ("series", "dataset") else defaultdict(list)
            if kind == "sample":
                record.samples[name] = fields
            elif kind == "subset":
                subsets.append(fields)
        elif key.lower().endswith("_table_begin"):
            rows = text.until(key.lower().replace("_begin", "_end"))
            if "platform" in key.lower():
                record.platforms[name] = _platform_table(rows.lines)
            elif values and kind == "dataset":
                record.matrix = _table(rows, reading)
            elif values and kind == "sample" and (table := _table(rows, reading)):
                record.profiles[name] = _profile(table, name)
        elif key.startswith("!"):
            fields[key.partition("_")[2]].append(value)
        elif kind == "dataset" and key.startswith("#GSM"):
            title = value.partition(": ")[2].partition("; src:")[0]
            platform = record.series["platform"]
            record.samples[key[1:]] = defaultdict(list, title=[title], platform_id=platform)
    for subset in subsets:
        fact = f"{''.join(subset['type'])}: {''.join(subset['description'])}"
        for accession in ",".join(subset["sample_id"]).split(","):
            sample = record.samples.setdefault(accession.strip(), defaultdict(list))
            sample["characteristics_ch1"].append(fact)


def _table(text: Text, reading: Reading) -> Table | None:
    return read_table(text, reading, headed=True) if len(text.peek(2)) == 2 else None


def _platform_table(lines: Iterator[tuple[int, str]]) -> pd.DataFrame:
    names = next(lines, (0, "ID"))[1].split("\t")
    kept = [i for i, name in enumerate(names) if not i or names_genes(name) or "assignment" in name]
    rows = (line.split("\t") + [""] * len(names) for _, line in lines)
    cells = [[row[i].strip() for i in kept] for row in rows]
    return pd.DataFrame(cells, columns=[names[i] for i in kept], dtype=object)


def _profile(table: Table, accession: str) -> Draft:
    names = [name.upper() for name in table.headings]
    if "VALUE" not in names:
        raise InputError(f"The table of {accession} in {table.name} has no VALUE column.")
    ids = table.column(0)
    values = measurements(table, [names.index("VALUE")], np.arange(table.n_rows), ids)
    return Draft.of(values.copy(), [accession], pd.Index(ids, dtype="str"))


def _from_matrix(table: Table, accessions: list[str], reading: Reading) -> Draft:
    declared = set(accessions)
    columns = [i for i, name in enumerate(table.headings) if name in declared]
    strangers = [name for name in table.headings if name.startswith("GSM") and name not in declared]
    if strangers or len(columns) != len(declared) or not columns:
        absent = sorted(declared - set(table.headings))
        raise InputError(
            f"The table in {table.name} is not headed by the samples that the file declares "
            f"(they differ in {some(chain(absent, strangers)) or 'number'}). Get the file again."
        )
    others = sorted(set(range(1, len(table.headings))) - set(columns))
    return genes_in_rows(table, table.column(0), columns, others, reading)


def _from_profiles(record: Record, reading: Reading) -> Draft:
    platforms = {name: "".join(record.samples[name]["platform_id"]) for name in record.profiles}
    platform = reading.choose("platform", list(dict.fromkeys(platforms.values())))
    if empty := [name for name in record.samples if name not in record.profiles]:
        reading.note(f"Samples with no table of values were left out: {some(empty)}.")
    draft = stack(
        [p for name, p in record.profiles.items() if platforms[name] == platform], reading
    )
    if platform in record.platforms:
        draft.probes = probe_genes(record.platforms[platform], platform, reading)
    return draft
