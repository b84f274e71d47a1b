"""The report of ``merge``."""

from functools import partial

from cohortwise.analyses.merge.confounding import FOLDS
from cohortwise.analyses.merge.result import CORRECTIONS, Merge
from cohortwise.report.inspection_plots import draw_components
from cohortwise.report.page import Page, Plot, Section, Tile
from cohortwise.stats.overview import GENES_USED
from cohortwise.wording import heading


def page(result: Merge) -> Page:
    n_samples, n_genes = result.cohort.expression.shape
    tiles = [
        Tile(
            "Samples",
            f"{n_samples:,}",
            f"{result.studies['samples_dropped'].sum():,} repeats dropped",
        ),
        Tile("Genes", f"{n_genes:,}", f"of {len(result.genes):,} in any study"),
        Tile(
            "Study variance",
            f"{result.after.study_share:.0%}",
            "uncorrected"
            if result.options.correct == "none"
            else f"{result.before.study_share:.0%} before correction",
        ),
    ]
    if result.confounding and (auc := result.confounding.scores.get("auc")):
        tiles.append(
            Tile(
                "AUC of the study alone", f"{auc.estimate:.2f}", f"{auc.low:.2f} to {auc.high:.2f}"
            )
        )
    sections = [_classes(result), _components(result), _studies(result), _repeats(result)]
    return Page(
        title="The merged cohort",
        subtitle="Written beside this report as expression.csv.gz and samples.csv. Keep the two "
        "together: the sheet records the correction.",
        tiles=tiles,
        sections=sections,
        methods=_methods(result),
    )


def _classes(result: Merge) -> Section | None:
    if not result.confounding:
        return None
    table = result.confounding.table
    return Section(
        f"Class by {table.index.name}",
        " ".join(result.confounding_findings()),
        table=table.rename_axis(str(table.index.name).title()).reset_index(allow_duplicates=True),
        help="The AUC is that of guessing a sample's class from the classes of the other samples "
        f"of its study, in {FOLDS} folds, with a 95% interval. The further it is above 0.5, the "
        "more a model can gain by recognising the study, and the more real signal a correction "
        "removes along with the studies' differences.",
    )


def _components(result: Merge) -> Section | None:
    views = {"before": result.before, "after": result.after}
    if result.options.correct == "none":
        views = {"without": result.before}
    colourings = {"study": (str(result.batches.name), result.batches)}
    if found := result.confounding:
        colourings["label"] = (f'"{found.label}"', result.cohort.categories(found.label))
    plots = [
        Plot(
            f"pca_{when}_by_{role}",
            f"{when.title()} correction, coloured by {name}.",
            partial(draw_components, quality=view.samples, shares=view.shares, groups=groups),
            (4.3, 4.2),
        )
        for role, (name, groups) in colourings.items()
        for when, view in views.items()
        if len(view.shares) > 1
    ]
    shares = " and ".join(f"{v.study_share:.0%} {when} correction" for when, v in views.items())
    finding = f"The share of a gene's variance that lies between studies averages {shares}."
    if result.options.covariates:
        finding += " ComBat was told the covariates, so their separation here is no evidence."
    return Section(
        "Principal components",
        finding,
        plots,
        help=f"Computed on the log values of up to {GENES_USED:,} genes, those that vary most "
        "within the studies; possible outliers are ringed. Standardising and ComBat remove the "
        "studies' means by design, so studies that overlap here do not show that a model will "
        "carry over. Only a held-out study shows that.",
    )


def _studies(result: Merge) -> Section:
    table = result.studies.reset_index()
    if table["input_cost"].equals(table["genes_cost"]):
        table = table.drop(columns=["input", "input_cost"])
    headings = {
        "study": "Study",
        "scale": "Read as",
        "samples": "Samples",
        "samples_dropped": "Repeats dropped",
        "genes": "Genes measured",
        "genes_cost": "Genes it costs",
        "input": "Input",
        "input_cost": "Genes its input costs",
    }
    return Section(
        "What each study costs",
        result.cost_finding(),
        table=table.rename(columns=headings),
        help="A study's cost is the number of further genes that would be kept without it. A gene "
        "that two studies lack counts against neither. genes.csv lists every gene with the studies "
        "that lack it, and --max-missing keeps genes that few samples lack.",
    )


def _repeats(result: Merge) -> Section:
    table = result.repeats.rename(columns=heading)
    return Section(
        "Samples in two studies",
        result.repeats_finding(),
        table=table if len(table) else None,
        folded=len(table) > 15,
        help="A sample on both sides of a split flatters every score. Copies are found by their "
        "profiles, by accessions, and by shared ids whose profiles agree. Pairs that are only "
        "unusually alike, or only share an id, are kept, and later commands keep each in one fold. "
        "A second biopsy of a patient, or a sample measured on a very different platform, can be "
        "missed: name the patients with --group where you know them.",
    )


def _methods(result: Merge) -> str:
    options = result.options
    rule = "measured in every study"
    if options.max_missing is not None:
        rule = f"missing in at most {options.max_missing} samples"
    details = []
    if options.correct == "combat":
        details = [
            "parametric; Johnson, Li and Rabinovic, 2007",
            *["means only"] * options.mean_only,
            *[f"reference batch {options.reference}"] * bool(options.reference),
            *[f"keeping the effects of {', '.join(options.covariates)}"] * bool(options.covariates),
        ]
    return (
        f"{len(result.cohort.samples):,} samples in {result.batches.nunique()} batches were joined "
        f"on the {result.cohort.expression.shape[1]:,} genes {rule}. "
        f"{CORRECTIONS[options.correct]}{f' ({d})' if (d := '; '.join(details)) else ''}."
        + " No label entered the correction."
        * (options.correct != "none" and not options.covariates)
    )
