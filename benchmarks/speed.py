"""Wall time and peak memory of every command, beside the fastest peer that does its work.

    python benchmarks/speed.py [--sizes small usual] [--cases merge ...] [--ways cli peer]

Each measurement is a fresh process. It is added to FOLDER/speed.csv as it ends and is not made
again, so a run can be stopped and taken up; --table only prints. docs/speed.md says what the
peers do and need. Memory is read from Linux's /proc.
"""

import argparse
import compileall
import json
import os
import sys
from importlib.resources import files
from pathlib import Path

import pandas as pd
from timing.cases import CASES, Case
from timing.processes import measure
from timing.simulation import SIZES, simulate
from timing.table import KEYS, as_markdown

HERE = Path(__file__).parent
WAYS = ("cli", "peer", "python")


def command_line(case: Case, way: str, data: Path, out: Path, syng: str) -> list[object]:
    inputs = [data / case.expression]
    if case.command == "predict":
        trained = "model.rds" if way == "peer" else "model.cohortwise"
        inputs.insert(0, out.with_name("train") / trained)
    if way == "peer":
        programs = {
            "peers.R": ["Rscript", HERE / "timing/peers.R"],
            "peers.py": [syng, HERE / "timing/peers.py"],
            "pandas": [sys.executable, "-c", "import pandas"],
        }
        return [
            *programs[case.peer],
            case.command,
            case.folds,
            out,
            data / "samples.csv",
            *inputs[::-1],
        ]
    options = case.options | (
        {} if case.command == "predict" else {"samples": data / "samples.csv"}
    )
    if way == "python":
        given = json.dumps(options, default=str)
        return [sys.executable, HERE / "timing/in_python.py", case.command, given, *inputs]
    flags = [f"--no-{k}" if v is False else f"--{k}={v}" for k, v in options.items()]
    words = [*inputs, *flags, "--out", out] if case.peer != "pandas" else []
    return [sys.executable, "-m", "cohortwise", *case.command.split(), *words]


def run_cell(name: str, size: str, way: str, given: argparse.Namespace) -> dict[str, object]:
    data = given.folder / size
    if not (data / "samples.csv").exists():
        simulate(data, *SIZES[size])
    case, out = CASES[name].at(size), data / ("peer" if way == "peer" else "cohortwise") / name
    if case.command == "predict" and not any(out.with_name("train").glob("model.*")):
        run_cell("train", size, "peer" if way == "peer" else "cli", given)
    out.mkdir(parents=True, exist_ok=True)
    for fold in out.glob(".unfinished/*"):  # left by a run that was stopped
        fold.unlink()
    words = command_line(case, way, data, out, given.syng)
    status = 0 if way == "peer" else case.exit_status
    runs = [measure(words, given.limit, status) for _ in range(case.runs)]
    return {"case": name, "size": size, "way": way, **min(runs, key=lambda run: run["seconds"])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("results/speed"))
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--limit", type=float, default=600, help="seconds for one measurement")
    parser.add_argument("--syng", default=".venv-syng/bin/python", help="a Python with syng-bts")
    parser.add_argument("--again", action="store_true", help="also repeat what was measured")
    parser.add_argument("--table", action="store_true", help="measure nothing")
    given = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    compileall.compile_dir(str(files("cohortwise")), quiet=1)
    file = given.folder / "speed.csv"
    rows = pd.read_csv(file).to_dict("records") if file.exists() else []
    done = {tuple(row[key] for key in KEYS) for row in rows if not given.again}
    cells = [
        (name, size, way)
        for size in given.sizes
        for name in given.cases
        for way in given.ways
        if size in CASES[name].sizes and (way != "python" or CASES[name].peer != "pandas")
    ]
    for cell in cells:
        if cell not in done and not given.table:
            rows.append(run_cell(*cell, given))
            print(*rows[-1].values(), file=sys.stderr, flush=True)
            pd.DataFrame(rows).to_csv(file, index=False)
    print(as_markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
