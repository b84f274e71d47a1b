"""Synthetic samples against real ones that their generator never saw, with a real yardstick.

The yardstick puts the pilot, the real samples that the generator learnt from, in the synthetic
samples' place. For the measures of copying it puts some of the unseen samples there.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from cohortwise.arrays import Floats, Integers
from cohortwise.classifiers import CLASSIFIERS
from cohortwise.errors import InputError
from cohortwise.model.synthesis import Profiles, on_log_scale
from cohortwise.options.reading import Scale
from cohortwise.preprocess import STEPS
from cohortwise.stats.fidelity import covariance, differential, distances
from cohortwise.stats.fidelity.markers import marker_deviations, varies
from cohortwise.stats.ranking import rank_genes
from cohortwise.stats.weights import class_means

METRICS = (
    "energy_distance",
    "spread",
    "detection_auc",
    "synthetic_trained_auc",
    "pilot_distance",
    "copied_share",
    "membership_auc",
    "mean_error",
    "sd_error",
    "sparsity_error",
    "mean_mad",
    "sd_mad",
    "sparsity_mad",
    "expressed_share",
    "cari",
    "class_ari",
    "covariance_nrmse",
    "eigenvalue_error",
    "partial_correlation_concordance",
    "p_value_concordance",
    "fold_change_concordance",
)
_CLASSIFIER_GENES = 200


class Reference:
    """The unseen real samples, ready to be compared with.

    Every set has the same classes, coded from 0, with two samples or more in each, and no gaps.
    """

    def __init__(
        self, unseen: Profiles, scale: Scale, groups: Sequence[Integers], seed: int
    ) -> None:
        self.scale, self.groups, self.seed = scale, groups, seed
        self.real = self.logged(unseen)
        self.classes = np.unique(unseen.labels)
        self.deviations = deviations(self.real)
        sds = np.sqrt((self.deviations**2).sum(axis=0) / (len(unseen.labels) - len(self.classes)))
        self.varying = np.flatnonzero(sds > 1e-9)
        if not len(self.varying):
            raise InputError("No gene varies within the classes, so there is nothing to score.")
        self.sds = sds[self.varying]
        self.gene_sets = covariance.random_gene_sets(self.varying, np.random.default_rng(seed))
        self._covariances = covariance.set_covariances(self.deviations, self.gene_sets)
        self._tests = self._class_tests(self.real) if len(self.classes) > 1 else None

    def logged(self, profiles: Profiles) -> Profiles:
        return Profiles(on_log_scale(profiles.values, self.scale), profiles.labels)

    def scaled(self, values: Floats) -> Floats:
        """The genes that vary, in units of their SD within the unseen samples' classes."""
        return values[:, self.varying] / self.sds

    def matched(self, drawn: Profiles) -> Profiles:
        """No more of each class than are unseen: p-values and clusters depend on the number."""
        place = pd.Series(drawn.labels).groupby(drawn.labels).cumcount().to_numpy()
        return drawn.rows(place < np.bincount(self.real.labels)[drawn.labels])

    def scores(self, drawn: Profiles, pilot: Profiles) -> Floats:
        """A row of ``METRICS`` for the drawn samples, and one for the yardstick. All are logged."""
        stand_ins = np.argsort(self.real.labels, kind="stable")[::2]
        others = np.delete(np.arange(len(self.real.labels)), stand_ins)
        rows = [
            self._resemblance(self.matched(drawn)) | _copying(drawn, pilot, self.real),
            self._resemblance(self.matched(pilot))
            | _copying(self.real.rows(stand_ins), pilot, self.real.rows(others)),
        ]
        return pd.DataFrame(rows, columns=METRICS).to_numpy(dtype=float)

    def covariance_errors(self, profiles: Profiles) -> dict[str, Floats]:
        found = covariance.set_covariances(deviations(profiles), self.gene_sets)
        return covariance.covariance_errors(found, self._covariances)

    def _resemblance(self, profiles: Profiles) -> dict[str, float]:
        pairs = [
            (profiles.values[profiles.labels == c], self.real.values[self.real.labels == c])
            for c in self.classes
        ]
        scores = pd.DataFrame([self._within_class(*pair) for pair in pairs]).mean().to_dict()
        # As many of each class on both sides, or the class alone would give a sample away.
        matched = ([ours[: len(real)], real[: len(ours)]] for ours, real in pairs)
        sides = [np.vstack(side) for side in zip(*matched, strict=True)]
        scores["detection_auc"] = distances.detection_auc(sides[0], sides[1], self.seed)
        scores |= {name: np.median(e) for name, e in self.covariance_errors(profiles).items()}
        scores["partial_correlation_concordance"] = covariance.group_concordance(
            deviations(profiles), self.deviations, self.groups
        )
        if self._tests is None:
            return scores
        return scores | {
            "class_ari": distances.cluster_agreement(*profiles.joined(self.real)),
            "synthetic_trained_auc": self._trained_auc(profiles),
            **differential.differential_concordance(self._class_tests(profiles), self._tests),
        }

    def _within_class(self, ours: Floats, real: Floats) -> dict[str, float]:
        source = np.repeat([0, 1], [len(ours), len(real)])
        alive = varies(ours) if varies(ours).any() else slice(None)
        return marker_deviations(ours, real) | {
            "energy_distance": distances.energy_distance(self.scaled(ours), self.scaled(real)),
            "cari": 1 - abs(distances.cluster_agreement(np.vstack([ours, real])[:, alive], source)),
        }

    def _class_tests(self, profiles: Profiles) -> tuple[Floats, Floats]:
        # A small pilot is repeated, or any generator would beat it just by having more rows.
        sizes = enumerate(np.bincount(self.real.labels))
        profiles = profiles.rows(
            np.concatenate([np.resize(np.flatnonzero(profiles.labels == c), n) for c, n in sizes])
        )
        values, are_counts = profiles.values[:, self.varying], self.scale == "counts"
        values = np.round(np.exp2(values) - 1) if are_counts else values
        return differential.class_tests(values, profiles.labels, are_counts=are_counts)

    def _trained_auc(self, training: Profiles) -> float:
        """Ridge regression on the top genes of the training set, tested on the unseen samples."""
        top = rank_genes(training.values, training.labels, method="limma")[:_CLASSIFIER_GENES]
        scaler = STEPS["zscore"]().fit(training.values[:, top])
        model = CLASSIFIERS["ridge"]().fit(
            scaler.transform(training.values[:, top]), training.labels
        )
        votes = model.predict_proba(scaler.transform(self.real.values[:, top]))
        return float(roc_auc_score(self.real.labels[:, None] == self.classes, votes))


def deviations(profiles: Profiles) -> Floats:
    """Each sample less the mean of its class."""
    return profiles.values - class_means(*profiles)[profiles.labels]


def _copying(drawn: Profiles, pilot: Profiles, unseen: Profiles) -> dict[str, float]:
    """Within classes, whose shares may differ between the sets, and weighted by their pilots."""
    # The unseen samples' own SDs would push all others outward, and so hide the pilot.
    sds = deviations(pilot.joined(unseen)).std(axis=0)
    varying, sizes = sds > 1e-9, np.bincount(pilot.labels)
    measures = distances.pilot_distance, distances.copied_share, distances.membership_auc
    scores = []
    for label in range(len(sizes)):
        sets = [
            x.values[x.labels == label][:, varying] / sds[varying] for x in (drawn, pilot, unseen)
        ]
        scores.append([measure(*sets) for measure in measures])
    means = np.average(scores, axis=0, weights=sizes)
    return {measure.__name__: mean for measure, mean in zip(measures, means, strict=True)}
