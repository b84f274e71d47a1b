"""The report of ``inspect``."""

from functools import partial

import pandas as pd

from cohortwise.analyses.inspect import Inspection
from cohortwise.analyses.quality import ISOLATION_LIMIT
from cohortwise.cohort import Cohort
from cohortwise.io.scale import DESCRIPTIONS
from cohortwise.report import inspection_plots as plots
from cohortwise.report.page import Page, Plot, Section, Tile
from cohortwise.stats.overview import GENES_USED
from cohortwise.wording import counted, some


def page(result: Inspection) -> Page:
    cohort = result.cohort
    sections = [
        _values(result),
        _components(result),
        _classes(result),
        _outliers(result),
        _duplicates(result),
        _corner(cohort),
        _sheet(cohort),
    ]
    return Page(
        title="The cohort as it was understood",
        subtitle="Written beside this report as expression.csv.gz and samples.csv.",
        tiles=[
            Tile(
                "Samples",
                f"{len(result.quality):,}",
                counted(result.quality["patient"].nunique(), "patient"),
            ),
            Tile("Genes", f"{cohort.expression.shape[1]:,}", DESCRIPTIONS[cohort.scale]),
            Tile("Possible outliers", f"{len(result.outliers):,}"),
            Tile("Near-duplicate pairs", f"{len(result.duplicates):,}"),
        ],
        sections=sections,
    )


def _values(result: Inspection) -> Section:
    quality, scale = result.quality, result.cohort.scale
    unit = {"counts": "log2(1 + count at median depth)", "linear": "log2(1 + value)"}
    figures = [
        Plot(
            "distributions",
            "Each sample's median, quartiles, and 5th to 95th percentile"
            + (", over the genes that it expresses." if scale in unit else "."),
            partial(plots.draw_distributions, quality=quality, unit=unit.get(scale, "Value")),
        )
    ]
    finding = "Sample medians run from {:.3g} to {:.3g}.".format(
        *quality["median"].quantile([0, 1])
    )
    if "library_size" in quality:
        sizes = quality["library_size"].quantile([0, 1, 0.5])
        finding = "Totals run from {:,.0f} to {:,.0f}, with a median of {:,.0f}.".format(*sizes)
        caption = "Each sample's total. Possible outliers are orange."
        figures.insert(
            0, Plot("library_sizes", caption, partial(plots.draw_library_sizes, quality=quality))
        )
    return Section(
        "Totals and distributions" if "library_size" in quality else "Distributions",
        finding,
        figures,
        help="Samples that were processed alike have bands of similar height. A step in the bands "
        "usually marks a change of study, batch or normalisation.",
    )


def _components(result: Inspection) -> Section | None:
    shares, options = result.variance_shares, result.options
    if len(shares) < 2:
        return None
    draw = partial(plots.draw_components, quality=result.quality, shares=shares)
    figures = [
        Plot(
            f"pca_by_{role}",
            f'Coloured by "{column}". Possible outliers are ringed.',
            partial(draw, groups=result.cohort.categories(column)),
            (4.4, 4.2),
        )
        for role, column in (("label", options.label), ("study", options.study))
        if column
    ]
    return Section(
        "Principal components",
        f"The first two hold {shares[:2].sum():.0%} of the variance of the most variable genes.",
        figures or [Plot("pca", "Possible outliers are ringed.", partial(draw, groups=None))],
        help=f"From the log values of up to {GENES_USED:,} genes. If samples gather by study "
        "more than by class, give --study to other commands. Classes that overlap here may still "
        "be predictable: these two directions were chosen without looking at the classes.",
    )


def _classes(result: Inspection) -> Section | None:
    if result.class_by_study is not None:
        return Section(
            "Class by study",
            result.confounding(),
            table=result.class_by_study.reset_index(allow_duplicates=True),
            help="Where a class comes mostly from one study, a model can score well by recognising "
            "the study. A held-out study shows whether it has learnt more than that.",
        )
    if result.options.label:
        sizes = result.class_sizes
        return Section(
            "Classes", table=pd.DataFrame({"Class": sizes.index, "Samples": sizes.array})
        )
    return None


def _outliers(result: Inspection) -> Section:
    flagged = result.outliers.sort_values("isolation", ascending=False)
    table = pd.DataFrame(
        {
            "Sample": flagged.index,
            "Why": flagged["flag"],
            "Isolation": flagged["isolation"].map("{:.1f}".format, na_action="ignore"),
        }
    )
    return Section(
        "Possible outliers",
        "They were kept. Check them against the lab's records."
        if len(table)
        else "None was found.",
        table=table if len(table) else None,
        help="A sample is listed if far from its third-nearest neighbour (isolation, a robust "
        f"z-score, above {ISOLATION_LIMIT}; this needs 8 samples), has under a tenth of the median "
        "count, or lacks a fifth more of the genes than is usual. Leaving samples out because a "
        "model gets them wrong inflates its score.",
    )


def _duplicates(result: Inspection) -> Section:
    pairs, label = result.duplicates, result.options.label
    table = pairs.set_axis(["Sample", "Twin", "Relative distance"], axis=1)
    if label:
        classes = result.cohort.categories(label)
        first, second = (classes[pairs[side]].fillna("").to_numpy() for side in ("sample", "twin"))
        table["Labels differ"] = (first != second).tolist()
    return Section(
        "Near-duplicate profiles",
        "Other commands keep each pair in one fold." if len(table) else "None was found.",
        table=table if len(table) else None,
        help="The distance between the two, over the distance to their other neighbours: 0 is a "
        "copy. Copies and close technical replicates are found this way. Separate biopsies of one "
        "patient usually are not, so name the patient with --group.",
    )


def _corner(cohort: Cohort) -> Section:
    corner = cohort.expression.iloc[:4, :6].T
    return Section(
        "The first values",
        "Genes should be in the rows here, and samples in the columns.",
        table=corner.rename_axis("Gene").reset_index(allow_duplicates=True),
    )


def _sheet(cohort: Cohort) -> Section | None:
    def summary(column: pd.Series) -> str:
        if pd.api.types.is_numeric_dtype(column) and column.nunique() > 5:
            return f"numbers from {column.min():g} to {column.max():g}"
        counts = cohort.categories(str(column.name)).value_counts()
        return some(f"{value} ({count:,})" for value, count in counts.items())

    rows = [(name, summary(c), int(c.isna().sum())) for name, c in cohort.samples.items()]
    table = pd.DataFrame(rows, columns=["Column", "Values", "Missing"])
    return Section("The sample sheet", table=table, folded=len(rows) > 15) if rows else None
