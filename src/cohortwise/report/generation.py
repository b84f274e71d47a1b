"""The report of ``generate``."""

from functools import partial
from importlib.metadata import version

import pandas as pd

from cohortwise.analyses.generate.result import Generation
from cohortwise.analyses.generate.study import KEYS
from cohortwise.options.base import flag
from cohortwise.report import generation_plots as plots
from cohortwise.report.page import Page, Plot, Section, Tile
from cohortwise.wording import heading

_MAD = "The same as a median absolute deviation, which misses a bias shared by all genes."
METRICS = {
    "energy_distance": ("Energy distance", "How far apart the two clouds are. 0 is none."),
    "spread": ("Spread", "The typical gene's SD over its real SD. 1 is right."),
    "detection_auc": (
        "Detection AUC",
        "How well extra trees tell the two apart. 0.5 is not at all.",
    ),
    "synthetic_trained_auc": ("Trained on synthetic", "The AUC on unseen real samples."),
    "pilot_distance": ("Pilot distance", "To the nearest pilot sample. Below 1 leans to copying."),
    "copied_share": (
        "Near copies",
        "The share that lie far closer to the pilot than real ones do.",
    ),
    "membership_auc": ("Membership AUC", "How well pilot patients are picked out. 0.5 is chance."),
    "mean_error": ("Error of means", "The typical gene's, on the log scale."),
    "sd_error": ("Error of SDs", "The typical gene's, on the log scale."),
    "sparsity_error": ("Error of sparsity", "In the share of zeros, of the genes that have any."),
    "mean_mad": ("MAD of means", _MAD),
    "sd_mad": ("MAD of SDs", "Likewise for SDs."),
    "sparsity_mad": ("MAD of sparsity", "Likewise for the share of zeros."),
    "expressed_share": ("Expressed markers", "The share of genes that have not turned constant."),
    "cari": ("cARI", "1 when clustering does not separate the two sets."),
    "class_ari": ("ARI of classes", "How well clustering both sets together finds the classes."),
    "covariance_nrmse": ("Covariance error", "Normalised RMSE, in random sets of 50 genes."),
    "eigenvalue_error": ("Eigenvalue error", "The mean absolute difference, in the same sets."),
    "partial_correlation_concordance": ("Partial correlations", "Concordance within groups."),
    "p_value_concordance": ("Differential p-values", "Concordance of -log10 p. 1 is perfect."),
    "fold_change_concordance": ("Fold changes", "Concordance over the significant real genes."),
}
_MAIN = ("energy_distance", "spread", "detection_auc", "pilot_distance", "membership_auc")


def page(result: Generation) -> Page:
    sizes, options = result.class_sizes, result.options
    classes = f' in {len(sizes)} classes of "{options.label}"' if options.label else ""
    tiles, sections = [], []
    if result.pictures:
        tiles = [
            Tile(METRICS[str(name)][0], f"{row.synthetic:z.2f}", f"real: {row.real:z.2f}")
            for name, row in result.headline.iterrows()
            if name in _MAIN
        ]
        sections = [_embeddings(result), _scores(result), _covariances(result)]
    if len(result.fidelity):
        sections += _grid(result)
    if len(failures := result.failures):
        finding = "These have no scores, even from pilots on which they finished."
        shown = failures.loc[:, (failures != "").any()].rename(columns=heading)
        sections.append(Section("Settings that failed", finding, table=shown))
    if len(result.losses):
        caption = "The fit on all the samples. For a GAN this is the critic's loss."
        curve = Plot("losses", caption, partial(plots.draw_losses, losses=result.losses))
        sections.append(Section("Training", plots=[curve]))
    return Page(
        title="How real are the synthetic samples?" if tiles else "Synthetic samples",
        subtitle=f"From {sum(sizes.values()):,} real samples{classes}.",
        tiles=tiles,
        sections=sections,
        methods=_methods(result),
    )


def _embeddings(result: Generation) -> Section:
    pictures = result.pictures
    captions = {
        "pca": ("Component", "The first principal components of the unseen real samples."),
        "umap": ("UMAP", "A UMAP of both sets together."),
    }
    draw = partial(
        plots.draw_embedding,
        n_real=pictures["sizes"][1],
        labels=pictures["point_labels"],
        classes=list(result.class_sizes),
    )
    return Section(
        "Synthetic beside real",
        plots=[
            Plot(name, caption, partial(draw, points=pictures[name], axis=axis))
            for name, (axis, caption) in captions.items()
            if name in pictures
        ],
        help="Two dimensions hide most differences, so clouds that overlap prove little.",
    )


def _scores(result: Generation) -> Section:
    rows = [
        (METRICS[str(name)][0], f"{row.synthetic:.3f}", f"{row.real:.3f}", METRICS[str(name)][1])
        for name, row in result.headline.iterrows()
    ]
    return Section(
        "All scores",
        "Each is against real samples that the generator never saw. The real column is what its "
        "training samples, the pilot, score against those same samples.",
        table=pd.DataFrame(rows, columns=["Score", "Synthetic", "Real", "Meaning"]),
        help="A generator inherits its pilot's sampling error and adds its own, so errors about "
        "1.4 times the real ones are as good as a faithful one gets. Plain copies of the pilot "
        "would match the real column on everything but the pilot distance, near copies and the "
        "membership AUC; for those, the real column is from other real patients. A low "
        "membership AUC shows only that three simple guesses failed.",
    )


def _covariances(result: Generation) -> Section:
    pictures = result.pictures
    errors = {METRICS[n][0]: pictures[n] for n in ("covariance_nrmse", "eigenvalue_error")}
    return Section(
        "How genes vary together",
        plots=[
            Plot(
                "covariances",
                f"Covariance within classes, of {len(pictures['covariances'][0])} random genes.",
                partial(plots.draw_covariances, matrices=pictures["covariances"]),
                (6.4, 2.2),
            ),
            Plot(
                "covariance_errors",
                "The difference from the unseen samples, over the random sets of genes, for "
                "the first pilot. The table above averages all pilots.",
                partial(plots.draw_set_errors, errors=errors),
                (4.4, 2.6),
            ),
        ],
    )


def _grid(result: Generation) -> list[Section]:
    scores = result.fidelity[result.fidelity["metric"].isin(_MAIN)]
    varied = [key for key in KEYS if len(set(scores[key]) - {""}) > 1]
    if not varied and result.pictures:
        return []
    varied = varied or ["model"]
    table = scores.pivot_table("synthetic", varied, "metric", sort=False)
    figures = [
        Plot(
            f"{metric}_by_pilot_size",
            "Averaged over the other options.",
            partial(plots.draw_pilot_sizes, scores=rows, name=METRICS[str(metric)][0]),
        )
        for metric, rows in scores.groupby("metric", sort=False)
        if "pilot_size" in varied and metric in _MAIN[:2]
    ]
    table = table.rename(columns=lambda metric: METRICS[metric][0]).reset_index()
    sections = [
        Section(
            "Every setting",
            "All were tried on the same pilots. The best of many owes something to luck.",
            figures,
            table.rename(columns={key: heading(key) for key in varied}),
        )
    ]
    gains = result.gains[result.gains["metric"] == "energy_distance"]
    if len(gains):
        interval = " ({0.low:+.3f} to {0.high:+.3f})" if gains["low"].notna().all() else ""
        rows = [
            (
                g.model,
                f"{flag(g.option)} {g.value}",
                g.versus,
                f"{g.change:+.3f}{interval.format(g)}",
            )
            for g in gains.itertuples()
        ]
        sections.append(
            Section(
                "What each option changes",
                "The change in energy distance, with its 95% interval. Below zero is better.",
                table=pd.DataFrame(rows, columns=["Model", "Option", "Against", "Change"]),
                help="The pilots come from one cohort, so the interval speaks for that cohort.",
            )
        )
    return sections


def _methods(result: Generation) -> str:
    options, sentences = result.options, []
    if result.generator:
        settings = ", ".join(
            f"{name} = {value}"
            for name, value in result.generator.get_params().items()
            if name not in ("factor", "balance") and value is not None
        )
        sentences.append(
            f"Synthetic samples were drawn with cohortwise {version('cohortwise')} from its "
            f"{options.model[0]} generator ({settings}), fitted on a log scale on all real samples."
        )
    if result.pictures:
        n_pilot, n_unseen = result.pictures["sizes"]
        sentences.append(
            f"Fidelity was scored against {n_unseen} real samples of a separate cohort."
            if options.test is not None
            else f"For fidelity it was refitted on {options.repeats} random pilots of about "
            f"{n_pilot} samples, and scored against about {n_unseen} samples of other patients."
        )
    return " ".join(sentences)
