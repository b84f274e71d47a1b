"""Honestly validated classifiers for small cohorts of gene expression profiles.

Names are imported on first use, so importing the package is quick.
"""

from typing import TYPE_CHECKING, Any

from cohortwise.errors import InputError as InputError
from cohortwise.registry import Registry

if TYPE_CHECKING:
    from cohortwise.analyses.annotate.command import annotate as annotate
    from cohortwise.analyses.evaluate import demo as demo
    from cohortwise.analyses.evaluate import evaluate as evaluate
    from cohortwise.analyses.generate.command import generate as generate
    from cohortwise.analyses.inspect import inspect as inspect
    from cohortwise.analyses.merge.command import merge as merge
    from cohortwise.analyses.plan.command import plan as plan
    from cohortwise.analyses.predict import predict as predict
    from cohortwise.analyses.signature.command import signature as signature
    from cohortwise.analyses.survival.command import survival as survival
    from cohortwise.analyses.train import train as train
    from cohortwise.cohort import Cohort as Cohort
    from cohortwise.io.examples import example as example
    from cohortwise.io.reading import read as read
    from cohortwise.model.pipeline import ExpressionClassifier as ExpressionClassifier
    from cohortwise.model.storage import load as load
    from cohortwise.model.storage import save as save
    from cohortwise.preprocess.batches import BatchCorrector as BatchCorrector
    from cohortwise.report.output import write as write

_PUBLIC = Registry(
    __name__,
    {
        "BatchCorrector": "preprocess.batches:BatchCorrector",
        "Cohort": "cohort:Cohort",
        "ExpressionClassifier": "model.pipeline:ExpressionClassifier",
        "annotate": "analyses.annotate.command:annotate",
        "demo": "analyses.evaluate:demo",
        "evaluate": "analyses.evaluate:evaluate",
        "example": "io.examples:example",
        "generate": "analyses.generate.command:generate",
        "inspect": "analyses.inspect:inspect",
        "load": "model.storage:load",
        "merge": "analyses.merge.command:merge",
        "plan": "analyses.plan.command:plan",
        "predict": "analyses.predict:predict",
        "read": "io.reading:read",
        "save": "model.storage:save",
        "signature": "analyses.signature.command:signature",
        "survival": "analyses.survival.command:survival",
        "train": "analyses.train:train",
        "write": "report.output:write",
    },
)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return version(__name__)
    return _PUBLIC.attribute(name)


def __dir__() -> list[str]:
    return ["InputError", *_PUBLIC]
