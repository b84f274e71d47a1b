"""``signature``: test every gene, repeat that in each fold, and put the findings together."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cohortwise import progress
from cohortwise.analyses.confounding import confounding_notes
from cohortwise.analyses.feasibility import check_feasible
from cohortwise.analyses.loading import load
from cohortwise.analyses.selection import Task, apply_where, find_category, labelled, make_task
from cohortwise.analyses.setup import Setup
from cohortwise.analyses.signature.clustering import cluster
from cohortwise.analyses.signature.comparison import make_comparison
from cohortwise.analyses.signature.differential import Differential, confirmed, differential
from cohortwise.analyses.signature.folds import FULL, PANEL, SignatureJob
from cohortwise.analyses.signature.gene_sets import KnownGenes
from cohortwise.analyses.signature.result import Signature
from cohortwise.analyses.signature.stability import by_contrast, stability_table, unconfirmed_notes
from cohortwise.analyses.splitting import make_design
from cohortwise.cohort import Cohort
from cohortwise.errors import InputError
from cohortwise.io.identifiers import to_symbols
from cohortwise.model.preparation import FEWEST_GENES_TO_NORMALISE
from cohortwise.model.recipe import NONE, Recipe, make_recipe
from cohortwise.options.signature import SignatureOptions
from cohortwise.stats.metrics import HeldOut, Scoring
from cohortwise.stats.splits import Split
from cohortwise.validation.classification import Name
from cohortwise.validation.comparison import Scoreboard, flattened
from cohortwise.validation.runner import Arrays, run_folds

PANEL_SIZES = (1, 2, 3, 5, 10, 20, 50, 100, 300, 1000)


def signature(cohort: Any, label: str | None = None, **given: Any) -> Signature:
    """Find the genes that differ between classes, and the smallest panel that predicts them.

    Parameters
    ----------
    cohort
        A :class:`Cohort`, or anything that :func:`cohortwise.read` takes.
    label
        The column of the sample sheet that holds the classes.
    given
        Any option of ``cohortwise signature``, with underscores for hyphens. ``gene_list`` also
        takes a list of genes.
    """
    cohort, options = load(cohort, SignatureOptions, {"label": label, **given})
    task = _make_task(cohort, options)
    samples, genes = task.samples, task.cohort.expression.columns
    recipe = _make_recipe(options, cohort)
    comparison, notes = make_comparison(task, options)
    with progress.task("Testing every gene"):
        tests = differential(recipe, comparison, samples)
    design = make_design(task, options, options.seed)
    notes += check_feasible(task, recipe, [split.train for split in design.splits])
    known = KnownGenes(options, list(genes[tests.preparation.kept]))

    job = SignatureJob(samples, recipe, comparison, options)
    everyone = Split(np.arange(len(samples.labels)), np.arange(0), options.seed)
    *folds, final = run_folds(job, [*design.splits, everyone], "Cross-validating", options)
    held_out: dict[Name, HeldOut] = {
        name: job.held_out(name, design.splits, folds) for name in (FULL, PANEL)
    }
    scoring = Scoring(samples.positive, options.prevalence, equal_folds=design.by_study)
    board = Scoreboard(held_out, scoring, design.overlap)
    gaps = {
        name: board.metrics[PANEL][name] - board.metrics[FULL][name] for name in ("auc", "brier")
    }
    importances = pd.Series(np.mean([fold["importances"] for fold in folds], axis=0), index=genes)
    used = importances[importances != 0].sort_values(ascending=False, kind="stable")

    table = tests.table(genes, comparison)
    trusted = confirmed(tests, recipe, comparison, samples, options.fdr)
    stability = stability_table(table, tests, folds, trusted=trusted, options=options)
    stable = stability.loc[stability["stable"], :"share_of_folds"].reset_index(drop=True)
    # Noise has best genes too, and now and then a lucky score: naming a panel takes both signs.
    # A few studies cannot show prediction in a further one, but their patients can show a signal.
    pooled = (
        Scoreboard(held_out, replace(scoring, equal_folds=False), design.overlap)
        if design.by_study
        else board
    )
    predicts = any(found["auc"].low > 0.5 for found in pooled.intervals.values())
    proven = predicts and bool((trusted & (tests.p_adjusted < options.fdr)).any())
    overlap, overlap_test = known.overlap(stable["gene"])
    return Signature(
        notes=(
            *task.cohort.notes,
            *notes,
            *tests.notes(),
            *design.notes,
            *design.about_auc,
            *_caveats(cohort, recipe, tests, folds),
            *unconfirmed_notes(stability, options),
            *known.notes,
        ),
        options=options,
        inputs=cohort.provenance.get("inputs", {}) | known.inputs,
        setup=Setup.of(task, recipe),
        confounding=[] if design.by_study else confounding_notes(task, recipe, options.study),
        comparison=comparison,
        method=tests.method,
        validation=design.description,
        differential=by_contrast(table, ["p"], ascending=True),
        stability=stability,
        signature=stable.assign(importance=importances[stable["gene"]].to_numpy()),
        panel=_panel(genes, final, folds).head(None if proven else 0),
        panel_sizes=[len(fold["panel"]) for fold in folds],
        scores=pd.DataFrame([{"arm": k, **flattened(v)} for k, v in board.intervals.items()]),
        panel_less_full=flattened({name: gap.interval() for name, gap in gaps.items()}),
        importances=used.rename_axis("gene").reset_index(name="importance"),
        collections=[sets.name for sets, _ in known.collections],
        enrichment=known.enrichment(stable),
        overlap=overlap,
        overlap_test=overlap_test,
        clustering=cluster(task, tests.preparation, stable),
        symbols=_symbols(list(genes)),
    )


def _make_task(cohort: Cohort, options: SignatureOptions) -> Task:
    """Of two classes, naming either side settles the other. Of many, the contrasts see to it."""
    selected = labelled(apply_where(cohort, options.where), options.label)
    classes = sorted(selected.categories(options.label).unique())
    positive = options.positive if len(classes) == 2 else None
    if len(classes) == 2 and positive is None and (reference := options.reference):
        [positive] = set(classes) - {find_category(reference, classes, f"--reference {reference}")}
    return make_task(cohort, options.model_copy(update={"positive": positive}), options.covariates)


def _make_recipe(options: SignatureOptions, cohort: Cohort) -> Recipe:
    """The pipeline of ``evaluate``, with every panel size as a candidate and R's normalisation."""
    method, n_genes = options.method, cohort.expression.shape[1]
    if options.ranking == "fcbf":
        raise InputError("A signature is ranked by its tests. Leave out --ranking fcbf.")
    if method == "auto":
        method = options.ranking
    elif options.ranking not in ("auto", method):
        raise InputError("--method also ranks the genes of the panel. Leave out --ranking.")
    if method in ("voom", "deseq2") and cohort.scale != "counts":
        raise InputError(
            f"--method {method} needs counts, but the values are on the {cohort.scale} scale. "
            "Use --method limma, or give --scale if they are counts."
        )
    settled: dict[str, Any] = {
        "ranking": method,
        "genes": options.genes or PANEL_SIZES,
        "augment": options.augment or (NONE,),
        "covariates": (),
    }
    if method == "deseq2" and options.normalise == "auto" and n_genes >= FEWEST_GENES_TO_NORMALISE:
        settled["normalise"] = "median-of-ratios"
    return make_recipe(options.model_copy(update=settled), cohort.scale, n_genes)


def _panel(genes: pd.Index, final: Arrays, folds: list[Arrays]) -> pd.DataFrame:
    chosen = final["panel"]
    shares = np.mean([np.isin(chosen, fold["panel"]) for fold in folds], axis=0)
    ranks = np.arange(len(chosen)) + 1
    return pd.DataFrame({"gene": genes[chosen], "rank": ranks, "share_of_folds": shares})


def _symbols(genes: list[str]) -> dict[str, str]:
    """Empty where the ids are symbols already, though a few may be old ones."""
    symbols = to_symbols(genes).dropna()
    return symbols.to_dict() if (symbols != symbols.index).sum() > len(symbols) / 2 else {}


def _caveats(cohort: Cohort, recipe: Recipe, tests: Differential, folds: list[Arrays]) -> list[str]:
    notes = []
    if cohort.scale == "zscore":
        notes.append("The values are z-scores, so fold changes and their cut-off are in SDs.")
    if tests.method != recipe.ranking:
        notes.append(
            f"Some counts are missing, so limma tests the logs in place of {recipe.ranking}."
        )
    if short := sum(not fold["tested"].all() for fold in folds):
        notes.append(
            f"{short} of {len(folds)} folds have too few samples for some contrast, whose "
            "stability is the share of the other folds."
        )
    return notes
