"""From a command's arguments to its cohort and its checked options."""

from collections.abc import Sequence
from typing import Any, TypeVar

from cohortwise.cohort import Cohort
from cohortwise.io.reading import read
from cohortwise.io.scale import without_negatives
from cohortwise.options.base import Options, reject_unknown, with_files
from cohortwise.options.reading import ReadOptions
from cohortwise.options.samples import WhereOptions

CommandOptions = TypeVar("CommandOptions", bound=Options)


def parse(
    declared: type[CommandOptions], given: dict[str, Any]
) -> tuple[CommandOptions, dict[str, Any]]:
    """A command's own options, and the keywords for :func:`cohortwise.read`."""
    given = with_files(given)
    given.pop("out", None)  # a file of options may name it for the command line
    for_reading = {"samples", *ReadOptions.model_fields}
    reject_unknown(given, [*for_reading, *declared.model_fields])
    options = declared.parse({k: v for k, v in given.items() if k not in for_reading})
    reading = {name: value for name, value in given.items() if name in for_reading}
    if isinstance(options, WhereOptions):
        named = ReadOptions.parse({"sheet_columns": reading.get("sheet_columns")}).sheet_columns
        reading["sheet_columns"] = [*named, *options.sheet_columns()]
    return options, reading


def load(
    source: Any,
    declared: type[CommandOptions],
    given: dict[str, Any],
    *,
    known_genes: Sequence[str] = (),
) -> tuple[Cohort, CommandOptions]:
    """Check the options, then read ``source``, which is a cohort or anything that holds one."""
    options, reading = parse(declared, given)
    return without_negatives(read(source, known_genes=known_genes, **reading)), options
