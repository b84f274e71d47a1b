"""Clinical numbers in a table of genes never reach a model, whatever their headings."""

import numpy as np
import pandas as pd
import pytest

import cohortwise as cw

SYMBOLS = [
    "TP53",
    "ESR1",
    "MYC",
    "EGFR",
    "GATA3",
    "ERBB2",
    "FOXA1",
    "CCND1",
    "KRT5",
    "MKI67",
    "BCL2",
    "PTEN",
]
NAMINGS = {
    "symbols": SYMBOLS,
    "mouse": [name.capitalize() for name in SYMBOLS],
    "lower case": [name.lower() for name in SYMBOLS],
    "ensembl": [f"ENSG{n:011}" for n in range(12)],
    "entrez": [str(1000 + 37 * n) for n in range(12)],
    "series": [f"V{n}" for n in range(12)],
    "yeast": [f"YA{arm}0{n}1{strand}" for arm in "LR" for n in range(3) for strand in "WC"],
}
LABELS = np.arange(24) % 2


def table(genes, counts=False):
    values = np.random.default_rng(0).normal(7, 1, (24, len(genes)))
    index = pd.Index([f"s{n}" for n in range(24)], name="sample")
    return pd.DataFrame(np.round(2**values) if counts else values, index, genes)


@pytest.mark.parametrize("counts", [False, True])
@pytest.mark.parametrize("naming", NAMINGS)
def test_clinical_columns_beside_the_genes_go_to_the_sheet(write, noted, naming, counts):
    genes = table(NAMINGS[naming], counts)
    like_a_gene = genes.iloc[:, 0] + 2 * LABELS
    mixed = genes.assign(SOFA=like_a_gene, y=LABELS, diagnosis=np.where(LABELS, "ill", "well"))
    mixed.insert(0, "lactate_peak", like_a_gene)
    cohort = cw.read(write(mixed.to_csv()))
    assert list(cohort.expression) == list(genes)
    assert cohort.samples["y"].tolist() == LABELS.tolist()
    assert cohort.scale == ("counts" if counts else "log")
    assert noted(cohort, "lactate_peak, SOFA, y", "--gene-columns")


def test_sorted_in_among_the_genes_or_in_rows(write):
    genes = table(SYMBOLS)
    mixed = genes.assign(HTN=LABELS, **{"Days in care": genes["MYC"], "label": "x"})
    mixed = mixed.sort_index(axis=1)
    for text in mixed.to_csv(), mixed.T.rename_axis("gene").to_csv():
        assert list(cw.read(write(text)).expression) == sorted(genes)


def test_a_copy_of_the_label_does_not_score():
    cohort = cw.read(table(SYMBOLS).assign(FLAG=LABELS + 0.25, ill=LABELS + 0.5))
    result = cw.evaluate(cohort, "ill", genes=5, folds=3, repeats=1, augment="none", jobs=1)
    assert result.setup.n_genes == len(SYMBOLS)
    assert result.headline["auc"] < 0.8


def test_genes_of_unknown_names_stay(write):
    genes = table(["7A5", *SYMBOLS[:6], "KIAA0101", *SYMBOLS[6:], "FAM46A"])
    assert list(cw.read(genes.assign(label="x")).expression) == list(genes)
    spiked = table([*NAMINGS["ensembl"], "tdTomato"])
    assert "tdTomato" in cw.read(spiked).expression
    assert "tdTomato" in cw.read(spiked.assign(label="x"), gene_columns="tdTomato").expression


def test_where_headings_tell_nothing_values_do_and_the_rest_is_listed(noted):
    genes = table(["alanine", "serine", "valine", "lysine", "proline", "glycine", "urea"])
    cohort = cw.read(genes.assign(smoker=LABELS, label="x"))
    assert list(cohort.expression) == list(genes)
    assert noted(cohort, "do not tell", "alanine", "--sheet-columns")


def test_contigs_and_accessions_among_symbols_are_genes():
    genes = ["Contig63649_RC", *SYMBOLS[:6], "AA555029_RC", *SYMBOLS[6:], "Contig32125_RC"]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20, len(genes))), columns=genes)
    table.insert(0, "grade", ["low", "high"] * 10)
    assert list(cw.read(table).expression) == genes
