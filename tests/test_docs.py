"""The manual's Python examples run as they are written, and its commands pass their checks."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
import typer.main

from cohortwise.analyses.loading import parse
from cohortwise.cli.app import COMMANDS, app
from cohortwise.cli.running import _alone

ROOT = Path(__file__).parents[1]
PAGES = {p.name: p for p in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[name].read_text("utf-8"), re.S)


def python_examples(name):
    return [block for block in blocks(name, "python") if "SLURMCluster" not in block]


def command_lines(name):
    lines = "\n".join(blocks(name, "sh")).replace("\\\n", " ").splitlines()
    return [
        shlex.split(line, comments=True)[1:] for line in lines if re.match(r" *cohortwise ", line)
    ]


@pytest.mark.parametrize("name", [*filter(python_examples, PAGES)])
def test_python_examples(name, planted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    cohort = planted((10, 10), n_genes=20, counts=True)
    cohort.expression.T.to_csv("counts.csv")
    cohort.samples.rename(columns={"label": "diagnosis"}).to_csv("samples.csv")
    exec("\n".join(python_examples(name)), {})


@pytest.mark.parametrize("name", [*filter(command_lines, PAGES)])
def test_commands_have_valid_options(name):
    for called, *words in command_lines(name):
        [command] = [command for command in COMMANDS if command.name == called]
        parsed = typer.main.get_command(app).commands[called].make_context(called, words).params
        arguments = [argument.name for argument in command.arguments]
        given = {name: _alone(value) for name, value in parsed.items() if name not in arguments}
        options, _ = parse(command.options, given)
        assert isinstance(options, command.options)


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_to_files_and_headings(name):
    page = PAGES[name]
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_reference_is_current():
    written = runpy.run_path(str(ROOT / "docs/make_reference.py"))["reference"]()
    assert PAGES["reference.md"].read_text("utf-8") == written, "run make reference"
