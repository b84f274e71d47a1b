"""Options for applying a saved model."""

from pydantic import NonNegativeInt

from cohortwise.options.pipeline import OpenShare, Share
from cohortwise.options.samples import WhereOptions

MIN_COVERAGE = 0.7


class PredictOptions(WhereOptions):
    """Prediction"""

    adapt: bool = False
    """Remove the offset of the whole batch first. A score then depends on the other samples."""
    study: str | None = None
    """With --adapt: the column that divides the samples into batches."""
    min_coverage: Share = MIN_COVERAGE
    """Refuse a file that holds a smaller share of the model's genes, or of their signal."""
    prevalence: OpenShare | None = None
    """The share of the positive class among these patients, if not what the model was made for.
    With --adapt, each batch is taken to hold this share."""
    explain: NonNegativeInt = 0
    """List this many genes that drove each sample's score."""
