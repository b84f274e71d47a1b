"""What the neural generators share: their space, head, training, transfer and calibration."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
import psutil
from pydantic import Field, NonNegativeInt, PositiveFloat, StrictBool

from cohortwise.arrays import Floats, Integers
from cohortwise.errors import InputError
from cohortwise.generators.base import Generator
from cohortwise.generators.heads import HEAD_ROWS, autoencoder_head, gaussian_head
from cohortwise.generators.spaces import SPACES
from cohortwise.generators.transfer import source_of, transferred
from cohortwise.nets.autoencoders import AutoencoderLearner
from cohortwise.nets.loop import DIVERGED, train
from cohortwise.nets.parameters import Count, Share, check_parameters
from cohortwise.nets.stopping import EarlyStopping
from cohortwise.nets.together import together
from cohortwise.stats.weights import class_means

_BYTES_A_WEIGHT = 32  # itself, its gradient and Adam's two moments, here and on the device
_CALIBRATION_DRAWS = 1000
_RUNAWAY = 10
_PATIENCES_UNTIL_A_STOP = 5

SpaceName = Literal["copula", "components", "genes", "scaled-genes"]
BatchFraction = Annotated[float, Field(gt=0, le=1)]


@dataclass(eq=False, repr=False, kw_only=True)
class DeepGenerator(Generator):
    """A generator that trains a network.

    Parameters
    ----------
    space
        What the network learns. ``copula``: the first ``components`` of the normal scores, with
        the copula supplying the rest. ``components``: all principal components. ``genes``: every
        gene as it is. ``scaled-genes``: every gene, scaled from -1 to 1.
    calibrate
        Correct each class's means, and add the observation noise that its spread lacks.
    per_class
        Train a network for each class, in place of one that is told the class.
    batch_fraction
        The share of the training rows in each batch, counted after the head.
    patience
        Stop this many epochs after the best one, and keep that one. None or 0 runs all epochs.
    validation
        With ``patience``, the share of samples withheld to judge the epochs. At 0, or with too few
        samples, and in the GANs, the training loss judges.
    head
        ``none``, ``autoencoder`` (four times the rows) or ``gaussian`` (ten times).

    Attributes
    ----------
    loss_curves_
        Each network's mean training loss by epoch.
    """

    trains_networks: ClassVar[bool] = True
    centres_classes: ClassVar[bool] = False
    stops_early: ClassVar[bool] = True
    warm_up: ClassVar[int] = 0

    space: SpaceName = "copula"
    components: Count = 16
    calibrate: StrictBool = True
    per_class: StrictBool = False
    epochs: Count = 100
    batch_fraction: BatchFraction = 0.1
    learning_rate: PositiveFloat = 5e-4
    patience: NonNegativeInt | None = None
    validation: Share = 0.0
    head: Literal["none", "autoencoder", "gaussian"] = "none"

    @abstractmethod
    def _learner(self, output: str) -> Any:
        """A learner of :mod:`cohortwise.nets` with ``initial``, ``count_weights`` and ``draw``."""

    def fit(self, X: Any, y: Any = None, *, pretrained: Any = None) -> Self:
        """Learn from samples x genes values, starting from a ``pretrained`` generator's weights.

        That one is of the same kind and shape. Genes are matched by name; classes may differ.
        """
        self._fit(*self._take_in(X, y), pretrained)
        return self

    def workload(self, n_rows: int, n_genes: int, n_classes: int) -> tuple[int, int, int]:
        """About how many steps a fit takes in all, and the rows and columns of each batch."""
        networks, epochs = n_classes if self.per_class else 1, self.epochs
        if self.patience and self.stops_early:
            epochs = min(epochs, _PATIENCES_UNTIL_A_STOP * self.patience)
        widths = {"copula": self.components, "components": min(n_rows, n_genes)}
        n_rows = ceil(n_rows * HEAD_ROWS[self.head] / networks)
        batch = self._batch_size(n_rows)
        return networks * epochs * ceil(n_rows / batch), batch, widths.get(self.space, n_genes)

    def _fit(self, values: Floats, labels: Integers, pretrained: Any = None) -> None:
        check_parameters(self)
        rng = np.random.default_rng(self.random_state)
        source = None if pretrained is None else source_of(pretrained, self)
        space, codes = SPACES[self.space].learn(values, labels, self.components, source)
        learner, codes = self._learner(space.output), codes.astype(np.float32)
        self._check_memory(learner.count_weights(codes.shape[1]))
        self.space_, trainings = list(space), []
        self.centres_ = class_means(codes, labels) * self.centres_classes
        centred = (codes - self.centres_[labels]).astype(np.float32)
        owners = labels if self.per_class else np.zeros_like(labels)
        for owner in np.unique(owners):
            rows = centred[owners == owner], self._label_columns(labels[owners == owner])
            network = learner.initial(codes.shape[1], rows[1].shape[1], rng)
            if pretrained is not None:
                network = transferred(pretrained, network, self.classes_[owner])
            own_rng = rng.spawn(1)[0] if self.per_class else rng
            trainings.append(partial(self._train, learner, network, rows, own_rng))
        self.networks_, self.loss_curves_ = map(list, zip(*together(trainings), strict=True))
        self.corrections_ = [
            self._correction(label, real, rng)
            for label, real in enumerate(self._by_class(codes, labels))
        ]

    def _sample(self, label: int, count: int, rng: np.random.Generator) -> Floats:
        codes = self._draw_codes(label, count, rng)
        if self.calibrate:
            offset, slope, noise = self.corrections_[label]
            codes = offset + slope * codes + noise * rng.standard_normal(codes.shape)
        return self._space().decode(codes, label, rng)

    def _space(self) -> Any:
        return SPACES[self.space](*self.space_)

    def _label_columns(self, labels: Integers) -> Floats:
        n_classes = len(self.classes_)
        n_columns = 0 if self.per_class or n_classes == 1 else n_classes
        return np.eye(n_classes, n_columns, dtype=np.float32)[labels]

    def _train(self, learner: Any, network: Any, real: Any, rng: np.random.Generator) -> Any:
        patience = self.patience if self.stops_early else None
        # Withheld before the head runs, or near copies would sit on both sides.
        can_judge = patience and hasattr(learner, "held_out_loss")
        n_withheld = round(self.validation * len(real[0])) if can_judge else 0
        n_withheld = n_withheld if 2 <= n_withheld <= len(real[0]) - 2 else 0
        order = rng.permutation(len(real[0]))
        withheld = [part[order[:n_withheld]] for part in real]
        rows = self._through_head(*(part[order[n_withheld:]] for part in real), rng=rng)

        def score(tried: Any, loss: float) -> float:
            if not n_withheld:
                return self._badness(loss)
            with np.errstate(over="ignore", invalid="ignore"):
                return learner.held_out_loss(tried, rows, withheld)

        stopping = EarlyStopping(patience, score, self.warm_up) if patience else None
        (network, _), losses = train(
            learner,
            network,
            rows,
            epochs=self.epochs,
            batch_size=self._batch_size(len(rows[0])),
            rng=rng,
            should_stop=stopping,
        )
        network = (stopping and stopping.best) or network
        network = learner.finished(network, real) if hasattr(learner, "finished") else network
        return network, losses

    def _badness(self, loss: float) -> float:
        """What early stopping minimises, from an epoch's training loss."""
        return loss

    def _batch_size(self, n_rows: int) -> int:
        return max(2, round(self.batch_fraction * n_rows))

    def _through_head(
        self, codes: Floats, labels: Floats, *, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        if self.head == "none":
            return codes, labels
        if self.head == "gaussian":
            extended, parents = gaussian_head(codes, rng)
        else:
            learner = AutoencoderLearner(self._space().output, self.learning_rate)
            batch_size = self._batch_size(len(codes))
            extended, parents = autoencoder_head(
                codes, learner, epochs=self.epochs, batch_size=batch_size, rng=rng
            )
        return extended, labels[parents]

    def _draw_codes(self, label: int, count: int, rng: np.random.Generator) -> Floats:
        network = self.networks_[label if self.per_class else 0]
        labels = self._label_columns(np.full(count, label))
        with np.errstate(over="ignore", invalid="ignore"):
            codes = self._learner(self._space().output).draw(network, labels, rng)
        if not np.isfinite(codes).all():
            raise InputError(DIVERGED)
        return self.centres_[label] + codes.astype(np.float64)

    def _correction(self, label: int, real: Floats, rng: np.random.Generator) -> Floats:
        """The offset, slope and noise that give a class's drawn codes its real means and SDs."""
        drawn = self._draw_codes(label, _CALIBRATION_DRAWS if self.calibrate else 20, rng)
        # Clipping would hide a network that has run away while its loss stayed finite.
        if np.median(np.abs(drawn)) > _RUNAWAY * max(np.abs(real).max(), 1):
            raise InputError(DIVERGED)
        wanted, variances = real.var(axis=0, ddof=1), drawn.var(axis=0)
        slope = np.sqrt(np.minimum(1, wanted / np.maximum(variances, 1e-12)))
        offset = real.mean(axis=0) - slope * drawn.mean(axis=0)
        return np.array([offset, slope, np.sqrt(np.maximum(wanted - variances, 0))])

    def _check_memory(self, n_weights: int) -> None:
        needed, present = n_weights * _BYTES_A_WEIGHT, psutil.virtual_memory().total
        if needed > present:
            raise InputError(
                f'With space="{self.space}" this network has {n_weights:,} weights and needs about '
                f"{needed / 1e9:,.0f} GB; the machine has {present / 1e9:,.0f}. Keep fewer genes, "
                'or use space="copula".'
            )
