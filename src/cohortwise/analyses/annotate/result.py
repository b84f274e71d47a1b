"""What ``annotate`` returns."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from cohortwise.analyses.annotate.accuracy import ONE_STUDY_OUT, Accuracy
from cohortwise.analyses.annotate.calls import CONFIRMED, FILLED, STATUSES, SUSPECT, UNSURE
from cohortwise.analyses.result import Result
from cohortwise.analyses.signature.clustering import Clustering
from cohortwise.options.annotate import AnnotateOptions

_FIRST_COLUMNS = ["sample", "given", "predicted", "probability", "status", "label"]


@dataclass(frozen=True, eq=False)
class LabelAnnotation:
    """One column of the sample sheet. Only ``calls`` is there for sex called from markers alone.

    Attributes
    ----------
    calls
        A row for each sample, by id.
    novel_caught
        Of the samples whose class was left out of training, the share too novel to be called.
    confounding
        A sentence for each column of studies or batches that was not held out, and tells the label.
    """

    calls: pd.DataFrame
    accuracy: Accuracy | None = None
    novel_caught: float | None = None
    markers: pd.DataFrame | None = None
    enrichment: pd.DataFrame | None = None
    clustering: Clustering | None = None
    confounding: tuple[str, ...] = ()

    @property
    def counts(self) -> dict[str, int]:
        return {status: int((self.calls["status"] == status).sum()) for status in STATUSES}

    def to_review(self) -> pd.DataFrame:
        """Suspected mislabels, the plainest first; then labels that could not be confirmed."""
        calls = self.calls[self.calls["given"].notna() & (self.calls["status"] != CONFIRMED)]
        keys = pd.DataFrame(
            {
                "suspect": calls["status"] == SUSPECT,
                "disputed": calls["reason"].str.contains("disagree"),
                "odds": calls.get("log10_odds_against", calls["probability"]),
            }
        )
        return calls.loc[keys.sort_values([*keys], ascending=False, kind="stable").index]

    def answer(self, name: str) -> list[str]:
        counts, calls = self.counts, self.calls
        in_group = int(((calls["status"] == UNSURE) & calls["annotation"].notna()).sum())
        parts = [f'"{name}":']
        if missing := calls["given"].isna().sum():
            parts.append(f"{counts[FILLED]:,} of {missing:,} missing labels are filled in.")
        if given := len(calls) - missing:
            parts.append(
                f"{counts[CONFIRMED]:,} of {given:,} given labels are confirmed, and "
                f"{counts[SUSPECT]:,} suspected to be wrong."
            )
        if counts[UNSURE]:
            grouped = f" ({in_group:,} with a sure group)" if in_group else ""
            parts.append(f"Unsure: {counts[UNSURE]:,}{grouped}.")
        lines = [" ".join(parts)]
        if self.accuracy is None:
            return [*lines, "These calls come from XIST and Y genes; nothing was learnt."]
        score = self.accuracy.headline
        how = f"In {score['validation']} cross-validation"
        if score["validation"] == ONE_STUDY_OUT:
            how = "With one study out, on the classes that another study has"
        lines.append(
            f"{how}, accuracy is {score['accuracy']:.2f} (95% interval "
            f"{score['accuracy_low']:.2f} to {score['accuracy_high']:.2f}; {score['samples']:,} "
            f"samples). Always naming the commonest class gives {score['commonest_class']:.2f}."
        )
        if not self.accuracy.beats_chance:
            lines.append("That is not clearly better than chance, so the model makes no sure call.")
        lines += self.confounding
        if self.novel_caught is not None and self.novel_caught < 0.95 and counts[FILLED]:
            lines.append(
                "A sample of a class that was never labelled can be filled in as a similar one: "
                f"with each class left out in turn, {1 - self.novel_caught:.0%} of its samples "
                "did not look new."
            )
        return lines

    def tables(self) -> dict[str, pd.DataFrame | None]:
        found = {"markers.csv": self.markers, "enrichment.csv": self.enrichment}
        if accuracy := self.accuracy:
            found |= {
                "scores.csv": accuracy.scores,
                "predictions.csv": accuracy.predictions,
                "accuracy_by_class.csv": accuracy.by("true"),
                "confusion.csv": accuracy.confusion().stack().rename("samples").reset_index(),
            }
            if "study" in accuracy.predictions:
                found["accuracy_by_study.csv"] = accuracy.by("study")
        return found


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Annotation(Result):
    """Filled-in and checked labels.

    Attributes
    ----------
    labels
        What was found for each column, by its name.
    sex_markers
        Each sample's XIST and Y levels, where sex was asked for and they are measured.
    tsne
        Each sample's place on the map.
    """

    command = "annotate"

    options: AnnotateOptions
    labels: dict[str, LabelAnnotation]
    sex_markers: pd.DataFrame | None
    tsne: pd.DataFrame | None

    @property
    def annotations(self) -> pd.DataFrame:
        """One row for each sample and label."""
        table = _stacked(
            {name: own.calls.reset_index(names="sample") for name, own in self.labels.items()}
        )
        return table[[*_FIRST_COLUMNS, *table.columns.drop(_FIRST_COLUMNS)]]

    @property
    def scores(self) -> pd.DataFrame:
        """Held-out scores of each label that was learnt."""
        return self.tables().get("scores.csv", pd.DataFrame())

    def answer(self) -> list[str]:
        return [line for name, own in self.labels.items() for line in own.answer(name)]

    def tables(self) -> dict[str, pd.DataFrame]:
        by_file: dict[str, dict[str, pd.DataFrame]] = {}
        for name, own in self.labels.items():
            for file, table in own.tables().items():
                if table is not None:
                    by_file.setdefault(file, {})[name] = table
        of_samples = {"sex_markers.csv": self.sex_markers, "tsne.csv": self.tsne}
        return (
            {"annotations.csv": self.annotations}
            | {file: _stacked(tables) for file, tables in by_file.items()}
            | {file: t.rename_axis("sample") for file, t in of_samples.items() if t is not None}
        )

    def findings(self) -> dict[str, Any]:
        return {
            "labels": {
                name: {
                    "statuses": own.counts,
                    "headline": own.accuracy.headline if own.accuracy else None,
                    "novel_caught": own.novel_caught,
                }
                for name, own in self.labels.items()
            }
        }


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    stacked = pd.concat(tables, names=["label", None])
    return stacked.reset_index("label").reset_index(drop=True)
