"""Send each source of expression to its reader."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from cohortwise import progress
from cohortwise.errors import InputError
from cohortwise.io.context import Reading
from cohortwise.io.delimited import read_table
from cohortwise.io.draft import Draft
from cohortwise.io.files import existing, first_line, open_text, plain_suffix
from cohortwise.io.formats import excel, gct, geo, h5ad, magetab, parquet, quantifiers, r_objects
from cohortwise.io.formats.geo_download import is_accession, read_accession
from cohortwise.io.headings import names_one_measurement
from cohortwise.io.layout import lay_out
from cohortwise.io.limits import check_shape
from cohortwise.io.sample_names import without_file_ending
from cohortwise.io.scale import is_logged
from cohortwise.io.stacking import stack
from cohortwise.io.table import frame_table
from cohortwise.wording import some


def read_sources(sources: Sequence[Any], reading: Reading) -> Draft:
    """The samples of all the sources, in one draft."""
    if not sources:
        raise InputError("No expression was given.")
    drafts = _read_each(sources, reading)
    column = quantifiers.STRAND_COLUMN
    strands = {draft.samples.pop(column).iloc[0] for draft in drafts if column in draft.samples}
    if len(strands) > 1:
        reading.note(f"The libraries differ in strand ({some(sorted(strands))}).")
        drafts.clear()
        return read_sources(sources, reading.with_options(strand="unstranded"))
    for strand in strands:
        reading.note(f"STAR's {strand} counts were used. --strand chooses others.")
    if len(drafts) > 1 and not reading.options.scale:
        kinds = {is_logged(d.values): d.samples.index[0] for d in drafts if d.scale is None}
        if len(kinds) > 1:
            raise InputError(
                f"The file of {kinds[True]} seems to hold logarithms, and that of {kinds[False]} "
                "not. Put them on one scale; or, if they are on one, name it with --scale."
            )
    return stack(drafts, reading)


def _read_each(sources: Sequence[Any], reading: Reading) -> list[Draft]:
    if len(sources) == 1:
        return [_read_one(sources[0], reading)]
    drafts: list[Draft] = []
    with progress.task("Reading files", len(sources)) as advance:
        for source in sources:
            draft = _read_one(source, reading)
            if not drafts:
                check_shape("These files", len(draft.genes), len(sources))
            elif draft.genes.index.equals(drafts[0].genes.index):
                # A copy of the ids for each file would outweigh the numbers.
                draft.genes = drafts[0].genes
            drafts.append(draft)
            advance(1)
    names = {draft.samples.index[0] for draft in drafts}
    if len(names) == 1 and all(len(d.samples) == 1 and "file" in d.samples for d in drafts):
        reading.note("The files are all called alike, so samples were named after their folders.")
        for draft, source in zip(drafts, sources, strict=True):
            draft.samples.index = pd.Index([Path(source).resolve().parent.name])
    return drafts


def _read_one(source: Any, reading: Reading) -> Draft:
    if isinstance(source, pd.Series):
        source = source.to_frame().T
    if isinstance(source, pd.DataFrame):
        return lay_out(frame_table(source, "The DataFrame", reading), reading, usual="columns")
    if hasattr(source, "obs_names"):
        return h5ad.from_anndata(source, reading)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"Cannot read expression from a {type(source).__name__}. Give a path, a GEO "
            "accession, a DataFrame or an AnnData."
        )
    if is_accession(source):
        return read_accession(str(source), reading)
    path = existing(source)
    reading.record(path)
    return _read_file(path, reading)


def _read_file(path: Path, reading: Reading) -> Draft:
    suffix = plain_suffix(path)
    if suffix == ".h5ad":
        return h5ad.read_h5ad(path, reading)
    if suffix in r_objects.SUFFIXES:
        found = r_objects.read_r_expression(path, reading)
        if isinstance(found, Draft):
            return found
        table = frame_table(found, path.name, reading)
    elif suffix in parquet.SUFFIXES:
        table = frame_table(parquet.read_parquet(path), path.name, reading)
    elif excel.is_workbook(path):
        table = excel.read_worksheet(path, reading)
    elif geo.is_geo(opening := first_line(path)):
        return geo.read_geo(path, reading)
    elif gct.is_gct(opening):
        return gct.read_gct(path, reading)
    elif gct.is_cls(opening):
        raise InputError(f"{path.name} holds class labels. Give it with --samples, after its GCT.")
    else:
        with open_text(path) as text:
            table = read_table(text, reading)

    draft = quantifiers.read_quantifier(table, path, reading)
    draft = draft or magetab.read_data_matrix(table, reading) or lay_out(table, reading)
    _name_samples(draft, path, reading)
    return draft


def _name_samples(draft: Draft, path: Path, reading: Reading) -> None:
    """Give a lone column headed "count" its file's name; cut the paths of BAM files to names."""
    ids = draft.samples.index.tolist()
    if len(ids) == 1 and names_one_measurement(ids[0]):
        draft.samples["file"] = path.name
        draft.samples.index = pd.Index([quantifiers.sample_name(path)])
    elif all(name.lower().endswith((".bam", ".sam", ".cram")) for name in ids):
        stems = [without_file_ending(name) for name in ids]
        folders = [name.replace("\\", "/").split("/")[-2:][0] for name in ids]
        for names in (stems, folders):
            if all(names) and len(set(names)) == len(names):
                draft.samples["file"] = ids
                draft.samples.index = pd.Index(names)
                reading.note("Samples were named after their alignment files, without the paths.")
                return
