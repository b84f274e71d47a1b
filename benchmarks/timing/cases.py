"""What is timed: each command with its options, and the file in which its peer is written."""

from dataclasses import dataclass, field, replace

from timing.simulation import SIZES


@dataclass(frozen=True)
class Case:
    """The quickest of ``runs`` counts. ``on_large`` are options that shorten the large cohort."""

    command: str
    options: dict[str, object] = field(default_factory=dict)
    peer: str = "peers.R"
    sizes: tuple[str, ...] = tuple(SIZES)
    expression: str = "expression.csv"
    runs: int = 1
    exit_status: int = 0
    folds: int = 10  # by default; the peer is told
    on_large: dict[str, int] = field(default_factory=dict)

    def at(self, size: str) -> "Case":
        if size != "large" or not self.on_large:
            return self
        [folds] = self.on_large.values()
        return replace(self, options=self.options | self.on_large, folds=int(folds))


LABEL: dict[str, object] = {"label": "status"}
SYNTHESIZE = {
    "method": "synthesize",
    "classifier": "svm,knn,forest,xgboost",
    "sizes": "40,80,120,160,200",
    "genes": "all",
    "repeats": 1,
}
OUTCOME = {"time": "months", "event": "died", "horizon": 60}
TWO_FOLDS = {"folds": 2}
CASES = {
    "help": Case("--help", peer="pandas", sizes=("small",), runs=3),
    "usage-error": Case("evaluate --lable", peer="pandas", sizes=("small",), runs=3, exit_status=2),
    "inspect": Case("inspect", LABEL),
    "evaluate": Case("evaluate", LABEL, on_large=TWO_FOLDS),
    "train": Case("train", LABEL),
    "predict": Case("predict"),
    "predict-one": Case("predict", sizes=("usual",), expression="one_sample.csv"),
    "generate": Case("generate", LABEL, peer="peers.py", folds=3, on_large={"fidelity": False}),
    "plan": Case("plan", LABEL),
    "plan-synthesize": Case("plan", LABEL | SYNTHESIZE, "peers.py", ("small",), "panel.csv"),
    "merge": Case("merge", {"study": "study", "correct": "combat"}),
    "signature": Case("signature", LABEL, on_large=TWO_FOLDS),
    "annotate": Case("annotate", {"label": "tissue"}, peer="peers.py", on_large=TWO_FOLDS),
    "survival": Case("survival", OUTCOME, on_large=TWO_FOLDS),
}
