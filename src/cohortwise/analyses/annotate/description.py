"""What the classes look like: their markers and a map of the samples. No call rests on these."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

from cohortwise.analyses.annotate.features import Table, prepare_features
from cohortwise.analyses.annotate.labels import Labels
from cohortwise.analyses.selection import Task
from cohortwise.analyses.signature.clustering import Clustering, cluster
from cohortwise.analyses.signature.gene_sets import KnownGenes
from cohortwise.arrays import Floats, Integers, Mask
from cohortwise.cohort import Cohort
from cohortwise.model.preparation import Preparation
from cohortwise.model.samples import Samples
from cohortwise.options.annotate import AnnotateOptions
from cohortwise.options.signature import SignatureOptions
from cohortwise.preprocess import STEPS
from cohortwise.stats.design import class_indicators, one_against_rest
from cohortwise.stats.limma import limma
from cohortwise.stats.multiple_testing import benjamini_hochberg

MARKER_FDR = 0.05
_MOST_MAPPED, _COMPONENTS = 2000, 30


@dataclass(frozen=True, eq=False)
class MarkerSearch:
    """The labelled samples on a log scale, and the gene sets matched to their genes."""

    labels: Labels
    logged: pd.DataFrame
    known: KnownGenes | None

    @classmethod
    def of(cls, tables: list[Table], labels: Labels, options: AnnotateOptions) -> Self:
        logged = _logged(tables, labels.teaching, options)
        wanted = SignatureOptions.parse({"label": labels.name, "gene_sets": options.gene_sets})
        return cls(labels, logged, KnownGenes(wanted, [*logged]) if options.gene_sets else None)

    def markers(self, most: int) -> pd.DataFrame:
        """The genes most raised in each class over the mean of the others, by limma.

        Suspect samples stay in: leaving out those that do not fit would make markers of noise.
        """
        labels, rows = self.labels, self.labels.teaching
        # One sample of each patient and class, as repeats are no further evidence
        pairs = np.column_stack([labels.patients[rows], labels.codes[rows]])
        first = np.unique(pairs, axis=0, return_index=True)[1]
        fit = limma(self.logged.to_numpy()[first], class_indicators(labels.codes[rows][first]))
        contrasts = one_against_rest(len(labels.classes))
        table = pd.DataFrame(
            {
                "log2_fold_change": fit.effects(contrasts).ravel(),
                "statistic": fit.statistics(contrasts).ravel(),
                "p_adjusted": benjamini_hochberg(fit.p_values(contrasts).ravel()),
            },
            pd.MultiIndex.from_product([[*self.logged], labels.classes], names=["gene", "class"]),
        )
        raised = table[(table["p_adjusted"] < MARKER_FDR) & (table["statistic"] > 0)].swaplevel()
        ordered = raised.reset_index().sort_values(["class", "statistic"], ascending=[True, False])
        return ordered.groupby("class").head(most).reset_index(drop=True)

    def enrichment(self, markers: pd.DataFrame) -> pd.DataFrame | None:
        if self.known is None:
            return None
        table = self.known.enrichment(markers.rename(columns={"class": "contrast"}))
        return table.rename(columns={"contrast": "class"})

    def clustering(self, markers: pd.DataFrame) -> Clustering | None:
        if markers.empty:
            return None
        labels, rows = self.labels, self.labels.teaching
        shown = self.logged[markers["gene"].unique()].set_axis(labels.given.index[rows])
        sheet, values = shown[[]], shown.to_numpy()
        codes = labels.codes[rows], labels.patients[rows], labels.studies[rows]
        samples = Samples(values, *codes, sheet, len(labels.classes), None)
        task = Task(Cohort(shown, sheet, "log"), samples, labels.name, labels.classes, [])
        as_they_are = Preparation([STEPS["filter"]().fit(values)], [])
        return cluster(task, as_they_are, markers.rename(columns={"class": "contrast"}))


def map_samples(
    tables: list[Table], ids: pd.Index, blank: Mask, options: AnnotateOptions
) -> tuple[pd.DataFrame | None, list[str]]:
    """t-SNE of the samples' first principal components, made without any label."""
    rows, notes = np.flatnonzero(~blank), []
    if len(rows) > _MOST_MAPPED:
        rows = np.sort(np.random.default_rng(options.seed).choice(rows, _MOST_MAPPED, False))
        notes.append(f"The t-SNE shows {_MOST_MAPPED:,} samples, drawn at random.")
    values: Floats = _logged(tables, rows, options).to_numpy(dtype=np.float32)
    if min(values.shape) < 3:
        return None, []
    seed = options.seed % 2**32
    with threadpool_limits(1):  # the same picture for any number of cores
        components = PCA(min(_COMPONENTS, *values.shape), random_state=seed).fit_transform(values)
        perplexity = min(20, (len(rows) - 1) / 3)
        tsne = TSNE(perplexity=perplexity, max_iter=350, angle=0.9, random_state=seed)
        places = tsne.fit_transform(components)
    return pd.DataFrame(places, ids[rows].rename("sample"), ["tsne1", "tsne2"]), notes


def _logged(tables: list[Table], rows: Integers, options: AnnotateOptions) -> pd.DataFrame:
    features = prepare_features(tables, options.model_copy(update={"log": True}), rows, rows[:1])
    return pd.DataFrame(features.train, columns=features.names)
