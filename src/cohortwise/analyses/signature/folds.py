"""What each fold finds: the genes that pass, the smallest panel, and what the model leans on."""

from dataclasses import dataclass, replace

import numpy as np

from cohortwise.analyses.signature.comparison import Comparison, Confounded
from cohortwise.analyses.signature.differential import differential
from cohortwise.arrays import Floats, Integers
from cohortwise.model.explanation import contributions
from cohortwise.model.fitting import Fit
from cohortwise.model.recipe import Arm, Recipe
from cohortwise.model.samples import Samples
from cohortwise.model.trained import Model
from cohortwise.options.signature import SignatureOptions
from cohortwise.stats.metrics import HeldOut
from cohortwise.stats.splits import Split
from cohortwise.validation.runner import Arrays

FULL, PANEL = "full model", "smallest panel"
# Explaining a sample scores one variant of it for each gene, so only so many are explained.
_EXPLAINED_IN_A_FOLD = 16


class PanelFit(Fit):
    """``chosen`` is the best arm on the most genes, and ``panel`` the smallest that comes close."""

    def __init__(self, recipe: Recipe, training: Samples, seed: int, tolerance: float) -> None:
        super().__init__(recipe, recipe.candidates, training, seed)
        briers = {arm: self.inner_loss(arm) for arm in recipe.candidates}
        self.chosen = min(briers, key=lambda arm: (-arm.genes, briers[arm]))
        close = [arm for arm, brier in briers.items() if brier <= briers[self.chosen] + tolerance]
        self.panel: Arm = min(close, key=lambda arm: (arm.genes, briers[arm]))


@dataclass(frozen=True, eq=False)
class SignatureJob:
    """The work of one split. One without test samples chooses the panel that is reported."""

    samples: Samples
    recipe: Recipe
    comparison: Comparison
    options: SignatureOptions

    def __call__(self, split: Split) -> Arrays:
        training = self.samples.rows(split.train)
        # The panel is judged on expression alone; covariates only adjust the tests.
        expression = replace(training, clinical=training.clinical[[]])
        fit = PanelFit(self.recipe, expression, split.seed, self.options.tolerance)
        [(_, head)] = fit.heads([fit.panel])
        found: Arrays = {"panel": fit.preparation.kept[head.genes]}
        if not len(split.test):
            return found
        n_classes, values = self.samples.n_classes, self.samples.values[split.test]
        model = Model.from_fit(fit, [], [str(code) for code in range(n_classes)])
        prepared = fit.preparation.transform(values)
        selected, nothing = prepared[:, model.head.genes], np.empty((len(values), 0))
        small_scores = head.scores(prepared[:, head.genes], n_classes)
        decisions = {
            FULL: model.calibration.decide(model.scores(selected), nothing),
            PANEL: fit.calibrations[fit.panel].decide(small_scores, nothing),
        }
        for name, (probabilities, predicted) in decisions.items():
            found |= {f"{name} probabilities": probabilities, f"{name} predicted": predicted}
        importances = self._importances(model, selected, split)
        return found | self._calls(training, fit) | {"importances": importances}

    def held_out(self, name: str, splits: list[Split], folds: list[Arrays]) -> HeldOut:
        """The predictions of ``FULL`` or ``PANEL`` over all folds."""
        rows = np.concatenate([split.test for split in splits])
        return HeldOut(
            self.samples.labels[rows],
            np.concatenate([fold[f"{name} predicted"] for fold in folds]),
            np.concatenate([fold[f"{name} probabilities"] for fold in folds]),
            np.repeat(np.arange(len(splits)), [len(split.test) for split in splits]),
            self.samples.patients[rows],
        )

    def _calls(self, training: Samples, fit: Fit) -> Arrays:
        """Genes x contrasts calls, and which contrasts these samples could test at all."""
        calls = np.zeros((training.values.shape[1], len(self.comparison.contrasts)), dtype=np.int8)
        try:
            tests = differential(self.recipe, self.comparison, training, fit)
        except Confounded:
            return {"calls": calls, "tested": np.zeros(calls.shape[1], dtype=bool)}
        calls[tests.preparation.kept] = tests.calls(self.options)
        return {"calls": calls, "tested": np.isfinite(tests.p).sum(axis=0) > 0}

    def _importances(self, model: Model, selected: Floats, split: Split) -> Floats:
        """What each gene adds to the log odds of held-out samples' true class, class-balanced."""
        labels = self.samples.labels[split.test]
        order = np.random.default_rng(split.seed).permutation(len(labels))
        classes = np.unique(labels)
        each = -(-_EXPLAINED_IN_A_FOLD // len(classes))
        groups: list[Integers] = [order[labels[order] == label][:each] for label in classes]
        by_class = [contributions(model, selected[g], labels[g]).mean(axis=0) for g in groups]
        gains = np.mean(by_class, axis=0)
        importances = np.zeros(self.samples.values.shape[1])
        importances[model.positions[: len(gains)]] = gains
        return importances
