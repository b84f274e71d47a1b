"""The result of ``signature``, and what it says in words."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from cohortwise.analyses.result import Result
from cohortwise.analyses.setup import Setup
from cohortwise.analyses.signature.clustering import Clustering
from cohortwise.analyses.signature.comparison import Comparison
from cohortwise.analyses.signature.folds import FULL, PANEL
from cohortwise.options.signature import SignatureOptions
from cohortwise.wording import counted, some, with_interval

# A panel is said to do as well only when the intervals rule out this loss, in AUC and in Brier
# score. The AUC alone would not do: it stays at 1 while probabilities get worse.
NEGLIGIBLE_LOSS = 0.05


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Signature(Result):
    """The genes that carry a label.

    Attributes
    ----------
    differential
        The test of every gene that passed the filter, on all samples, for each contrast.
    stability
        The genes that passed both cut-offs anywhere, with the share of folds in which they did.
    signature
        Those among them that are stable.
    panel, panel_sizes
        The smallest panel as chosen on all samples, and the size that each fold chose. It is
        empty unless some gene is significant and held-out prediction beats chance.
    scores, panel_less_full
        Held-out scores of each fold's own panel and full model, and their paired difference.
    importances
        What each gene added to the full model's log odds of a held-out sample's true class.
    collections, enrichment
        The collections of gene sets that were tested, and the sets that hold a stable gene.
    overlap, overlap_test
        Each gene of the user's list, and the hypergeometric test of those in the signature.
    symbols
        Each gene's human symbol; empty when the ids are symbols already.
    """

    command = "signature"

    options: SignatureOptions
    setup: Setup
    confounding: list[str]
    comparison: Comparison
    method: str
    validation: str
    differential: pd.DataFrame
    stability: pd.DataFrame
    signature: pd.DataFrame
    panel: pd.DataFrame
    panel_sizes: list[int]
    scores: pd.DataFrame
    panel_less_full: dict[str, float]
    importances: pd.DataFrame
    collections: list[str]
    enrichment: pd.DataFrame
    overlap: pd.DataFrame
    overlap_test: dict[str, float]
    clustering: Clustering
    symbols: dict[str, str]

    @property
    def genes(self) -> list[str]:
        """The genes of the signature, each once."""
        return list(self.signature["gene"].unique())

    @property
    def n_significant(self) -> int:
        """How many genes pass the false discovery rate on all samples, in any contrast."""
        table = self.differential
        return int(table.loc[table["p_adjusted"] < self.options.fdr, "gene"].nunique())

    @property
    def enriched(self) -> pd.DataFrame:
        """The sets that pass the false discovery rate, most significant first."""
        table = self.enrichment
        return table[table["p_adjusted"] < self.options.fdr].sort_values(["p_adjusted", "p"])

    def named(self, genes: Iterable[str]) -> list[str]:
        """Genes as a reader knows them: by symbol where there is one."""
        return [self.symbols.get(gene, gene) for gene in genes]

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {
            "differential.csv": self.differential,
            "signature.csv": self.signature,
            "stability.csv": self.stability,
            "panel.csv": self.panel,
            "panel_scores.csv": self.scores,
            "importances.csv": self.importances,
            "enrichment.csv": self.enrichment,
            "overlap.csv": self.overlap,
            "clusters.csv": self.clustering.samples,
        }
        for name, table in tables.items():
            if self.symbols and "gene" in table and table is not self.overlap:
                tables[name] = table.assign(symbol=table["gene"].map(self.symbols))
        return tables

    def findings(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "contrasts": [contrast.name for contrast in self.comparison.contrasts],
            "replicates": self.comparison.replicates,
            "n_tested": self.differential["gene"].nunique(),
            "n_significant": self.n_significant,
            "signature": self.genes,
            "panel": list(self.panel["gene"]),
            "panel_sizes": self.panel_sizes,
            "scores": self.scores.set_index("arm").to_dict("index"),
            "panel_less_full": self.panel_less_full,
            "n_enriched": len(self.enriched),
            "overlap": self.overlap_test or None,
            "validation": self.validation,
            **self.setup.findings(),
        }

    def answer(self) -> list[str]:
        lines = (
            self.verdict(),
            *self.confounding,
            self.panel_verdict(),
            self.set_verdict(),
            self.overlap_verdict(),
        )
        return [line for line in lines if line]

    def verdict(self) -> str:
        options, label = self.options, self.setup.label
        cut_offs = (
            f"a false discovery rate of {options.fdr:g} and a log2 fold change of "
            f"{options.min_log2_fold_change:g} in at least {options.min_stability:.0%} of folds"
        )
        if self.method == "deseq2":
            cut_offs += ", with voom agreeing"
        if self.genes:
            return (
                f'The signature of "{label}" has {self._counted(self.genes)}, passing {cut_offs}.'
            )
        weaker = ""
        if self.n_significant:
            weaker = (
                f" The rate alone, on all samples, gives {counted(self.n_significant, 'gene')}."
            )
        return f'The signature of "{label}" is empty: no gene passes {cut_offs}.{weaker}'

    def panel_verdict(self) -> str:
        scores, gap = self.scores.set_index("arm"), self.panel_less_full
        full, panel = (with_interval(scores.loc[name], "auc") for name in (FULL, PANEL))
        if self.panel.empty:
            return (
                "No panel is named: that takes a significant gene and held-out prediction better "
                f"than chance. The full model's AUC is {full}."
            )
        most_asked = max(arm.genes for arm in self.setup.recipe.candidates)
        if len(self.panel) >= min(most_asked, self.differential["gene"].nunique()):
            return (
                "No smaller panel came close to the full model of "
                f"{counted(len(self.panel), 'gene')}, whose held-out AUC is {full}."
            )
        standing = "which leaves open whether they are as good"
        if max(-gap["auc_low"], gap["brier_high"]) < NEGLIGIBLE_LOSS:
            standing = "so they do about as well"
        elif gap["auc_high"] < 0 or gap["brier_low"] > 0:
            standing = "so they lose something"
        fewest, most = min(self.panel_sizes), max(self.panel_sizes)
        sizes = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
        return (
            f"The smallest panel has {self._counted(self.panel['gene'])}. Panels chosen in the "
            f"same way within each fold (size {sizes}) reached a held-out AUC of {panel} against "
            f"the full model's {full}. The difference in Brier score is "
            f"{with_interval(gap, 'brier', '+.3f')}, {standing}."
        )

    def set_verdict(self) -> str:
        if not (self.genes and self.collections):
            return ""
        if (enriched := self.enriched).empty:
            return "No gene set is over-represented in the signature."
        first = set_names(enriched).iloc[0]
        if (n_sets := len(enriched.drop_duplicates(["collection", "set"]))) == 1:
            return f"One gene set is over-represented in the signature: {first}."
        return f"{n_sets:,} gene sets are over-represented in the signature, led by {first}."

    def overlap_verdict(self) -> str:
        if not (test := self.overlap_test):
            return ""
        return (
            f"The signature holds {test['overlap']:,} of the {test['set_size']:,} tested genes on "
            f"your list; chance would give {test['expected']:.1f} (p = {test['p']:.2g})."
        )

    def _counted(self, genes: Iterable[str]) -> str:
        names = self.named(genes)
        return f"{counted(len(names), 'gene')} ({some(names, 5)})"


def set_names(enrichment: pd.DataFrame) -> pd.Series:
    """A GO term is known by its description; in other files that is often a link or a filler."""
    names = enrichment["set"].astype("str")
    return names.mask(names.str.startswith("GO:"), enrichment["description"])
