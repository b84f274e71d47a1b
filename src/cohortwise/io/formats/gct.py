"""The Broad Institute's GCT 1.2 and 1.3 tables, and the CLS files that label their samples."""

import re
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from cohortwise.errors import InputError
from cohortwise.io.cells import as_text
from cohortwise.io.context import Reading
from cohortwise.io.delimited import read_table
from cohortwise.io.draft import Draft
from cohortwise.io.files import has_content, open_text
from cohortwise.io.layout import genes_in_rows
from cohortwise.io.limits import check_shape
from cohortwise.io.rows import split
from cohortwise.wording import some

is_gct = re.compile(r"#1\.[23]\W*$").match
is_cls = re.compile(r"(\d+\s+\d+\s+1|#numeric)\s*$").match


def read_gct(path: Path, reading: Reading) -> Draft:
    """A GCT file, checked against the sizes that it declares."""
    with open_text(path) as text:
        filled = (entry for entry in text.lines if has_content(entry[1]))
        opening = list(islice(filled, 3))
        sizes = [int(size) for _, line in opening[1:2] for size in re.findall(r"\d+", line)]
        if len(opening) < 3 or len(sizes) not in (2, 4):
            raise InputError(f"{path.name} begins as GCT, but its second line is not its size.")
        n_genes, n_samples, n_gene_fields, n_sample_fields = (*sizes, 1, 0)[:4]
        check_shape(path.name, n_genes, n_samples)
        facts = [split(line, "\t") for _, line in islice(filled, n_sample_fields)]
        text.lines = chain(opening[2:], text.lines)
        table = read_table(text, reading, headed=True)
    first = 1 + n_gene_fields
    if (table.n_rows, len(table.headings) - first) != (n_genes, n_samples):
        raise InputError(
            f"{path.name} declares {n_genes:,} genes and {n_samples:,} samples, but holds "
            f"{table.n_rows:,} and {len(table.headings) - first:,}. If you edited it, correct "
            "its second line; if not, it is cut short."
        )
    columns = range(first, len(table.headings))
    draft = genes_in_rows(table, table.column(0), columns, range(1, first), reading)
    # -666 is the Connectivity Map's sign for a missing value.
    described = {
        row[0]: ["" if cell == "-666" else as_text(cell) for cell in row[first:]] for row in facts
    }
    sheet = pd.DataFrame(
        {name: pd.Series(cells, dtype=object) for name, cells in described.items()}
    )
    kept = [table.headings[i] in draft.samples.index for i in columns]
    draft.samples = sheet.reindex(range(n_samples))[kept].set_axis(draft.samples.index)
    return draft


def read_cls(path: Path) -> pd.DataFrame:
    """The column ``class`` (or continuous phenotypes by name), in the order of the samples."""
    with open_text(path) as text:
        first, *lines = (line.strip() for _, line in text.lines if has_content(line))
    if first.startswith("#"):
        named = zip(lines[::2], lines[1::2], strict=False)
        return pd.DataFrame({name.lstrip("# "): pd.Series(row.split()) for name, row in named})
    names = lines.pop(0).lstrip("#").split() if lines and lines[0].startswith("#") else []
    labels, size = " ".join(lines).split(), int(first.split()[0])
    codes = list(dict.fromkeys(labels))
    if len(labels) != size or (names and len(codes) > len(names)):
        raise InputError(
            f"{path.name} declares {size} samples in {first.split()[1]} classes, but lists "
            f"{len(labels)} in {len(codes)}."
        )
    if names and not set(codes) <= set(names):
        # GSEA names the classes in order of appearance, GenePattern by number.
        if all(map(str.isdecimal, codes)) and codes != sorted(codes, key=int):
            raise InputError(
                f"In {path.name} the classes first appear as {some(codes)}, so programs disagree "
                f'on which is "{names[0]}". Write the names in place of the numbers.'
            )
        numbers = (
            [int(code) for code in codes] if codes[0] == "0" and "".join(codes).isdecimal() else []
        )
        positions = numbers if numbers and numbers[-1] < len(names) else range(len(codes))
        meanings = {code: names[i] for code, i in zip(codes, positions, strict=True)}
        labels = [meanings[label] for label in labels]
    return pd.DataFrame({"class": labels})
