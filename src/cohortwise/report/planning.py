"""The report of ``plan``."""

from functools import partial
from importlib.metadata import version

import pandas as pd

from cohortwise.analyses.plan.result import Plan
from cohortwise.analyses.plan.synthetic import generator_name
from cohortwise.report.methods import describe_cohort, describe_preparation
from cohortwise.report.page import Page, Plot, Section, Tile
from cohortwise.report.planning_plots import draw_curve
from cohortwise.wording import heading, listed, percent, with_interval

_ANCHORED = (
    "Learning curves of Gaussian classes, with a prior on their ceiling and their speed, were "
    "weighed by how well they explained these scores, allowing for the luck of the pilot. The "
    "anchored forecast is their median, with a 90% band."
)
_POWER_LAW = "The inverse power law 1 - a - b n^c was fitted by weighted least squares to"


def page(result: Plan) -> Page:
    sections = [
        _curves(result),
        _sizes(result),
        _larger_pilots(result),
        _validation(result),
        _TRUST,
    ]
    return Page(
        title=f'Sample size for predicting "{result.setup.label}"',
        subtitle=f"A pilot of {describe_cohort(result.setup)}. Sizes are totals, {_ratio(result)}.",
        tiles=_tiles(result),
        sections=sections,
        methods=_methods(result),
    )


def _ratio(result: Plan) -> str:
    shares = result.study.shares
    if shares.min() == shares.max():
        return "in equal classes"
    named = zip(result.setup.class_sizes, shares, strict=True)
    return "of which " + ", ".join(f"{100 * share:.3g}% {name}" for name, share in named)


def _tiles(result: Plan) -> list[Tile]:
    forecast, real = result.headline, result.headline.real
    detail = f"{real.low[-1]:.2f} to {real.high[-1]:.2f}, at a size of {real.sizes[-1]:,}"
    tiles = [Tile(f"Pilot's {result.metric_name}", f"{real.estimate[-1]:.2f}", detail)]
    if (need := forecast.need) and need.verdict == "reachable":
        name = f"Samples for {result.options.target:g}"
        tiles.append(Tile(name, f"{need.n:,}", f"{need.n_low:,} to {need.n_high:,}"))
    elif need:
        name = f"Chance of {result.options.target:g}"
        tiles.append(Tile(name, percent(need.chance), f"with {result.study.grid[-1]:,} samples"))
    if forecast.levels_off:
        tiles.append(Tile("Levels off near", f"{forecast.levels_off:,}", "training samples"))
    return tiles


def _curves(result: Plan) -> Section:
    alone = len(result.forecasts) == 1
    plots = [
        Plot(
            "curve" if position == 1 else f"curve_{position}",
            f"Forecast {result.metric_name} of {name}, with its 90% band.",
            partial(draw_curve, result, forecast),
            (5.6, 3.9) if alone else (4.4, 3.6),
        )
        for position, (name, forecast) in enumerate(result.forecasts.items(), start=1)
    ]
    return Section(
        "Learning curve",
        plots=plots,
        table=_curve_table(result),
        folded=not alone,
        help="Dots are scores on real held-out samples of the pilot. They come from the same "
        "patients, so they are lucky or unlucky together: the bar on the last one shows by how "
        "much. The line past them is a forecast. The anchored one is drawn toward what is usual, "
        "so it can lie below a pilot that scored well.",
    )


def _curve_table(result: Plan) -> pd.DataFrame:
    curve = result.curve
    table = pd.DataFrame(
        {"Classifier": curve["classifier"], "Samples": curve["n"].map("{:,}".format)}
    )
    forecast = curve.rename(columns={"low": "estimate_low", "high": "estimate_high"})
    scores = [with_interval(row, "estimate") for _, row in forecast.iterrows()]
    table[f"{heading(result.metric_name)} (90% band)"] = scores
    if "chance_of_target" in curve:
        table["Chance of the target"] = curve["chance_of_target"].map(percent, na_action="ignore")
    return table


def _sizes(result: Plan) -> Section | None:
    def shown(size: int | None) -> str:
        return f"{size:,}" if size else f"over {result.study.grid[-1]:,}"

    rows = [
        [name, need.verdict, shown(need.n), shown(need.n_low), shown(need.n_high)]
        for name, forecast in result.forecasts.items()
        if (need := forecast.need)
    ]
    if not rows:
        return None
    return Section(
        f"Samples for a target of {result.options.target:g}",
        table=pd.DataFrame(rows, columns=["Classifier", "Verdict", "Samples", "From", "To"]),
        help="The sizes at which the curve and the two edges of its band reach the target. It is "
        "called reachable only when the lower edge does. Differences between classifiers that are "
        "small beside the bands are luck.",
    )


def _larger_pilots(result: Plan) -> Section | None:
    if not result.larger_pilots:
        return None
    rows = [(f"{size:,}", percent(chance)) for size, chance in result.larger_pilots.items()]
    return Section(
        "What a larger pilot would settle",
        "The chance that a pilot of this size, the present samples included, would show with 95% "
        "certainty that the target is reachable, or that it is not.",
        table=pd.DataFrame(rows, columns=["Samples", "Chance"]),
    )


def _validation(result: Plan) -> Section:
    return Section(
        "Validation cohort",
        "New patients, beyond the training samples, that it takes to measure the finished model "
        "with a 95% interval of this full width.",
        table=result.validation.rename(columns=heading),
    )


_TRUST = Section(
    "When not to trust this",
    "The forecast is for more patients like these, measured in the same way. It is too hopeful if "
    "the genes or the samples were picked with the labels in view, if the classes were collected "
    "or processed apart, or if this is the best of several labels that were tried. Another "
    "laboratory usually costs accuracy too.",
)


def _methods(result: Plan) -> str:
    options, sizes = result.options, result.headline.real.sizes
    genes: dict[str, list[str]] = {}
    for arm in result.setup.recipe.candidates:
        if arm.classifier in result.forecasts:
            genes.setdefault(arm.classifier, []).append(f"{arm.genes:,}")
    top = "up to" if result.setup.recipe.ranking == "fcbf" else "the top"
    models = "; ".join(f"{name} on {top} {listed(k, 'or')} genes" for name, k in genes.items())
    inner = f", tuned in {options.inner_folds} inner folds" if options.inner_folds else ""
    sentences = [
        f"We analysed {describe_cohort(result.setup)}, with cohortwise {version('cohortwise')}.",
        *describe_preparation(result.setup),
        f"All steps and the classifier ({models}{inner}) were fitted on subsamples of {len(sizes)} "
        f"sizes (seed {options.seed}), and scored on the other patients.",
        _ANCHORED,
    ]
    if options.method == "subsample":
        sentences.append(f"{_POWER_LAW} the same scores, and its band widened by the pilot's luck.")
    if options.method == "synthesize":
        sentences.append(
            f"{_POWER_LAW} 5-fold cross-validated scores within synthetic samples, from the "
            f"{generator_name(options)} generator fitted on the whole pilot."
        )
    return " ".join(sentences)
