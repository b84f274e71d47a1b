"""Write docs/reference.md from the declared options and the public names: make reference"""

import inspect
import re
from dataclasses import fields
from pathlib import Path
from typing import Any

import cohortwise as cw
from cohortwise.cli.app import COMMANDS
from cohortwise.cli.flags import help_text
from cohortwise.options.base import PROTOCOLS, Options, flag
from cohortwise.options.reading import ReadOptions

INTRODUCTION = """# Reference

```text
cohortwise COMMAND EXPRESSION --samples SHEET [OPTIONS] --out FOLDER
```

Each command is a Python function of the same name, and each option a keyword with underscores for
hyphens. `--config FILE` reads options from TOML, and `--protocol NAME` from a file that ships with
cohortwise: {protocols}. The command line overrides the first, and both override the second.

Every command writes `report.html` and `summary.json`, into `results/COMMAND` unless `--out` is
given. The exit status is 0 for success and 2 for a problem with the input, which in Python is a
`cohortwise.InputError`.

`make reference` writes this page from the source.
"""


def first_paragraph(described: Any) -> str:
    text = (inspect.getdoc(described) or "").split("\n\n")[0]
    return " ".join(re.sub(r":\w+:", "", text).replace("``", "`").split())


def python_section() -> list[str]:
    commands = {command.name for command in COMMANDS}
    lines = ["## Python", "", "| Name | Purpose |", "|---|---|"]
    for name in sorted(set(dir(cw)) - commands, key=str.casefold):
        lines.append(f"| `cw.{name}` | {first_paragraph(getattr(cw, name))} |")
    lines += ["", "A result is frozen, and prints its answer. `help(result)` describes its parts."]
    lines += ["", "| Function | Its result has |", "|---|---|"]
    for name in sorted(commands):
        returned = inspect.signature(getattr(cw, name)).return_annotation
        kinds = getattr(returned, "__args__", [returned])
        parts = dict.fromkeys(part.name for kind in kinds for part in fields(kind))
        lines.append(f"| `cw.{name}` | {', '.join(f'`{part}`' for part in parts)} |")
    return lines


def option_sections() -> list[str]:
    """Each option once, under the commands that take it."""
    takers: dict[tuple[str, str], list[str]] = {}
    for command in COMMANDS:
        reading = ReadOptions if command.arguments else Options
        own = command.other_options.model_fields | command.options.model_fields
        for name, field in (own | reading.model_fields).items():
            takers.setdefault((flag(name), help_text(field)), []).append(command.name)
    tables: dict[str, list[str]] = {}
    for (option, text), names in sorted(takers.items(), key=lambda item: -len(item[1])):
        row = f"| `{option}` | {text.replace('|', '&#124;')} |"
        if heading := ", ".join(name for name in names if name != "demo"):
            tables.setdefault(heading, []).append(row)
    lines = ["## Options", "", "`demo` takes those of `evaluate`."]
    for heading, rows in tables.items():
        lines += ["", f"### Of {heading}", "", "| Option | Meaning |", "|---|---|", *rows]
    return lines


def reference() -> str:
    protocols = ", ".join(f"`{path.stem}`" for path in sorted(PROTOCOLS.glob("*.toml")))
    commands = [f"| `{command.name}` | {command.help} |" for command in COMMANDS]
    parts = [
        [INTRODUCTION.format(protocols=protocols).rstrip()],
        ["## Commands", "", "| Command | Purpose |", "|---|---|", *commands],
        python_section(),
        option_sections(),
    ]
    return "\n\n".join("\n".join(part) for part in parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), encoding="utf-8")
