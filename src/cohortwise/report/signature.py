"""The report of ``signature``."""

from functools import partial

import numpy as np
import pandas as pd

from cohortwise.analyses.signature.result import Signature, set_names
from cohortwise.report import signature_plots as plots
from cohortwise.report.methods import describe_cohort, training_methods
from cohortwise.report.page import Page, Plot, Section, Tile
from cohortwise.report.scores import score_table
from cohortwise.wording import counted, some

_MOST_VOLCANOES = 6
_MOST_BARS = 15
_TESTS = {
    "limma": "limma's moderated t-test",
    "voom": "limma-voom's moderated t-test",
    "deseq2": "DESeq2's Wald test, with its handling of outliers and independent filtering",
}
_REPLICATES = {
    "paired": " Classes were compared within patients.",
    "merge": " Each patient contributed one merged profile.",
    "independent": "",
}


def page(result: Signature) -> Page:
    n_tested = result.differential["gene"].nunique()
    panel = "none" if result.panel.empty else f"{len(result.panel):,}"
    sections = [
        _stable_genes(result),
        _volcanoes(result),
        _panel(result),
        _importances(result),
        _heat_map(result),
        _gene_sets(result),
        _overlap(result),
    ]
    return Page(
        title=f'Which genes carry "{result.setup.label}"?',
        subtitle=f"{describe_cohort(result.setup)}; {result.validation}.",
        tiles=[
            Tile("Significant genes", f"{result.n_significant:,}", f"of {n_tested:,} tested"),
            Tile("Stable genes", f"{len(result.genes):,}", "the signature"),
            Tile("Smallest panel", panel, "genes"),
        ],
        sections=sections,
        methods=_methods(result),
    )


def _headed(result: Signature, table: pd.DataFrame, headings: dict[str, str]) -> pd.DataFrame:
    """Some columns under readable headings, with the contrast where there are several."""
    if len(result.comparison.contrasts) > 1:
        headings = {"contrast": "Contrast"} | headings
    if "gene" in headings and result.symbols:
        table = table.assign(symbol=table["gene"].map(result.symbols))
        headings = {"gene": "", "symbol": "Symbol"} | headings
    return table[list(headings)].rename(columns=headings)


def _stable_genes(result: Signature) -> Section | None:
    if not result.genes:
        return None
    contrasts, table = result.comparison.contrasts, result.signature
    up = (table["log2_fold_change"] > 0).sum()
    finding = f"{contrasts[0].name}: {up:,} higher and {len(table) - up:,} lower."
    if len(contrasts) > 1:
        finding = "The first genes of each contrast; signature.csv has them all."
        table = table.groupby("contrast").head(max(5, 100 // len(contrasts)))
    headings = {
        "gene": "Gene",
        "log2_fold_change": "log2 fold change",
        "p_adjusted": "Adjusted p",
        "share_of_folds": "Folds",
    }
    table = table.assign(share_of_folds=table["share_of_folds"].map("{:.0%}".format))
    return Section(
        "The signature",
        finding,
        table=_headed(result, table, headings),
        help="Each fold repeats the filter, the normalisation and the tests on its training "
        "samples. A gene that passes in nearly all does not hang on a few samples. Folds share "
        "most of their samples, so this is no replication in new patients.",
    )


def _volcanoes(result: Signature) -> Section:
    contrasts, stable = result.comparison.contrasts, result.signature
    figures = [
        Plot(
            f"volcano_{number}" if len(contrasts) > 1 else "volcano",
            f"{contrast.name}. Stable genes are in colour.",
            partial(
                plots.draw_volcano,
                tests=result.differential[result.differential["contrast"] == contrast.name],
                stable=list(stable.loc[stable["contrast"] == contrast.name, "gene"]),
                symbols=result.symbols,
                fold_change=result.options.min_log2_fold_change,
            ),
            (4.4, 3.6) if len(contrasts) > 1 else (5.6, 4.2),
        )
        for number, contrast in enumerate(contrasts[:_MOST_VOLCANOES], start=1)
    ]
    others = ""
    if len(figures) < len(contrasts):
        others = f" The first {len(figures)} of {len(contrasts)} contrasts are drawn."
    return Section(
        "Differential expression",
        f"A false discovery rate of {result.options.fdr:g} on all samples gives "
        f"{counted(result.n_significant, 'gene')}.{others}",
        figures,
        help="Each dot is a gene. Those to the right are higher in the class that is named first, "
        "and those higher up are surer. The dotted lines are the cut-off on the fold change.",
    )


def _panel(result: Signature) -> Section:
    genes = some(result.named(result.panel["gene"]), 50)
    return Section(
        "The smallest panel",
        f"Chosen on all samples: {genes}." if genes else result.panel_verdict(),
        table=score_table(result.scores, "Held out", list(result.scores["arm"].str.capitalize())),
        help="Each fold chooses its own panel, genes and size alike, without its test samples. The "
        "scores are therefore those of the procedure, which is what to expect of the panel that "
        "it gives on all samples. Correlated genes can stand in for each other, so another cohort "
        "may well give other genes.",
    )


def _importances(result: Signature) -> Section | None:
    top = result.importances.head(_MOST_BARS)
    if result.panel.empty or top.empty:
        return None
    draw = partial(
        plots.draw_bars,
        names=result.named(top["gene"]),
        lengths=list(top["importance"]),
        label="Log odds added to the true class",
    )
    return Section(
        "What the full model leans on",
        plots=[Plot("importances", "Importance on held-out samples.", draw, _bars_size(len(top)))],
        help="It is what a held-out sample's true class loses when that gene alone is missing. "
        "Correlated genes share their importance.",
    )


def _heat_map(result: Signature) -> Section:
    clustering, classes = result.clustering, list(result.setup.class_sizes)
    n_genes = clustering.profiles.shape[1]
    finding = f"There is no signature, so these are the {n_genes} most variable genes."
    if result.genes:
        finding = (
            f"The first {n_genes} genes of the signature. They were chosen to differ between "
            "these very samples, so the picture flatters them; the held-out scores do not."
        )
    draw = partial(
        plots.draw_heat_map,
        clustering=clustering,
        genes=result.named(clustering.profiles),
        classes=classes,
    )
    size = (6.4, 1.7 + 0.125 * max(n_genes, 4) + 0.2 * -(-len(classes) // 4))
    tally = pd.crosstab(clustering.samples["cluster"], clustering.samples["class"])
    return Section(
        "Samples, clustered",
        finding,
        [Plot("heat_map", "Ward clustering. The strip shows each sample's class.", draw, size)],
        table=tally.reset_index(names="Cluster", allow_duplicates=True),
        folded=True,
    )


def _gene_sets(result: Signature) -> Section | None:
    if not (finding := result.set_verdict()):
        return None
    enriched = result.enriched.assign(name=set_names(result.enriched))
    figures = []
    for number, collection in enumerate(result.collections, start=1):
        top = enriched[enriched["collection"] == collection].drop_duplicates("set").head(10)
        if not top.empty:
            draw = partial(
                plots.draw_bars,
                names=list(top["name"]),
                lengths=list(-np.log10(top["p_adjusted"].clip(lower=1e-300))),
                label="-log10 adjusted p",
            )
            figures.append(
                Plot(f"gene_sets_{number}", f"{collection}.", draw, _bars_size(len(top)))
            )
    headings = {
        "name": "Set",
        "collection": "Collection",
        "overlap": "Genes",
        "expected": "By chance",
        "p_adjusted": "Adjusted p",
    }
    return Section(
        "Gene sets",
        finding,
        figures,
        table=None if enriched.empty else _headed(result, enriched, headings),
        folded=True,
        help="A set is over-represented when it holds more of the signature than a random draw of "
        "the tested genes would. Genes of one set tend to move together, which the test ignores, "
        "so read it as a description of the signature and not as proof of a mechanism.",
    )


def _overlap(result: Signature) -> Section | None:
    if not result.overlap_test:
        return None
    table = result.overlap.sort_values("in_signature", ascending=False, kind="stable")
    headings = ["Gene", "Tested", "In the signature"]
    return Section(
        "Your gene list", result.overlap_verdict(), table=table.set_axis(headings, axis=1)
    )


def _bars_size(n_bars: int) -> tuple[float, float]:
    return 4.4, 0.8 + 0.19 * n_bars


def _methods(result: Signature) -> str:
    options, comparison = result.options, result.comparison
    adjusted = ", ".join(comparison.adjusted_for)
    names = [contrast.name for contrast in comparison.contrasts]
    sentences = [
        training_methods(result.setup),
        f"Each training set of {result.validation} (seed {options.seed}) chose the smallest panel "
        f"whose inner Brier score was within {options.tolerance:g} of the largest's, and both "
        "were scored on its held-out samples.",
        f"Differential expression ({'; '.join(names)}) was tested on the observed values by "
        f"cohortwise's implementation of {_TESTS[result.method]}"
        f"{f', adjusted for {adjusted}' if adjusted else ''}, with Benjamini and Hochberg's "
        f"correction within each contrast.{_REPLICATES[comparison.replicates]}",
        f"The signature is the genes with an adjusted p below {options.fdr:g} and an absolute log2 "
        f"fold change of at least {options.min_log2_fold_change:g}, both on all samples and in at "
        f"least {options.min_stability:.0%} of the training sets.",
    ]
    if result.method == "deseq2":
        sentences.append("Its genes also had to pass that rate by limma-voom on all samples.")
    if result.genes and result.collections:
        sentences.append(
            f"Over-representation in {', '.join(result.collections)} was tested by the "
            "hypergeometric test against the tested genes, corrected within each collection."
        )
    return " ".join(sentences)
