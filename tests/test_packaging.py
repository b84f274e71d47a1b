import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_pitfall_35_nothing_is_compiled_or_needs_cuda_and_scikit_learn_is_used_in_public():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    on_linux = [line for line in project["dependencies"] if "== 'darwin'" not in line]
    # XGBoost's plain wheel brings NVIDIA's libraries on Linux.
    assert not [line for line in on_linux if re.search(r"cuda|nvidia|torch|^xgboost\b(?!-)", line)]
    files = [path for path in (ROOT / "src").rglob("*") if path.is_file()]
    assert not [path for path in files if path.suffix in (".c", ".cpp", ".pyx", ".so")]
    sources = [path for path in files if path.suffix == ".py"]
    private = re.compile(r"from sklearn[\w.]*(\._| import .*\b_)")
    assert not [path for path in sources if private.search(path.read_text("utf-8"))]
