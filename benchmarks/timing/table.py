"""The measurements as a Markdown table."""

import pandas as pd

from timing.cases import CASES
from timing.simulation import SIZES

KEYS = ["case", "size", "way"]
HEADINGS = ["Case", "Size", "Command line, s", "Peer, s", "Ratio", "Python, s", "Peer's work, s"]
HEADINGS += ["Ratio", "Command line, MB", "Python, MB", "Peer, MB"]
AIM, START_UP_AIM = 2, 0.5


def as_markdown(rows: pd.DataFrame) -> str:
    """The last measurement of each cell. A ratio that misses its aim is bold."""
    cells = {tuple(row[key] for key in KEYS): row for row in rows.to_dict("records")}
    lines = [HEADINGS, ["---"] * len(HEADINGS)]
    for name, case in CASES.items():
        aim = START_UP_AIM if case.peer == "pandas" else AIM
        for size in SIZES:
            cli, python, peer = runs = [
                cells.get((name, size, w)) for w in ("cli", "python", "peer")
            ]
            if any(runs):
                times = [*_beside(cli, peer, "seconds", aim), *_beside(python, peer, "work", aim)]
                memory = [f"{run['megabytes']:,}" if run else "" for run in runs]
                lines.append([name, size, *times, *memory])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _beside(ours: dict | None, peer: dict | None, column: str, aim: float) -> list[str]:
    ratio = ""
    if ours and peer and ours["outcome"] == peer["outcome"] == "done":
        times = peer[column] / ours[column]
        ratio = f"{times:.1f}" if times >= aim else f"**{times:.2f}**"
    return [_seconds(ours, column), _seconds(peer, column), ratio]


def _seconds(run: dict | None, column: str) -> str:
    if run and run["outcome"] != "done":
        return f"over {run['seconds']:.0f}" if run["outcome"] == "stopped" else "failed"
    if not run or pd.isna(seconds := run[column]):
        return ""
    return "~" * (run["skipped"] > 0) + (f"{seconds:.3g}" if seconds < 100 else f"{seconds:,.0f}")
