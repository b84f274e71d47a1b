import json

import numpy as np
import pandas as pd
import pytest

from cohortwise import InputError, read
from cohortwise.io.identifiers import match_genes, to_symbols

IDS = {
    "symbol": ["TP53", "HLA-A", "MYC"],
    "ensembl": ["ENSG00000141510", "ENSG00000206503", "ENSG00000136997"],
    "entrez": ["7157", "3105", "4609"],
}


def cohort_of(genes, **options):
    values = np.arange(2 * len(genes)).reshape(2, -1)
    return read(pd.DataFrame(values, ["a", "b"], genes), genes_in="columns", **options)


@pytest.mark.parametrize("wanted", IDS)
@pytest.mark.parametrize("given", [*IDS.values(), ["Tp53", "HLA.A", "MYC|4609"]])
def test_types_of_id_map_to_each_other(given, wanted):
    matched = match_genes(cohort_of(given), [*IDS[wanted][::-1], "absent"], {})
    np.testing.assert_array_equal(matched.expression, [[2, 1, 0, np.nan], [5, 4, 3, np.nan]])
    assert cohort_of(given, gene_ids=wanted).expression.columns.tolist() == IDS[wanted]


def test_a_spelling_that_fits_two_genes_fits_neither():
    matched = match_genes(cohort_of(["ab-1", "AB.1", "cd"]), ["Ab-1", "cd", "CD"], {})
    np.testing.assert_array_equal(matched.expression.loc["a"], [np.nan, 2, np.nan])


def test_numbered_probes_are_not_entrez_ids():
    assert to_symbols([str(number) for number in range(1, 40)]).isna().all()
    with pytest.raises(InputError, match="--gene-map"):
        cohort_of(["1_at", "2_at"], gene_ids="symbol")


def test_a_sample_is_mapped_the_same_alone(write):
    probes = write("symbol,probe\nTP53,1_at\nTP53,2_at\nMYC,3_at\n", "map.csv")
    trained = cohort_of(["1_at", "2_at", "3_at"], gene_map=probes, collapse="highest")
    mapping = json.loads(json.dumps(trained.provenance["gene_mapping"]))
    new = pd.DataFrame([[9, 1, 4], [0, 50, 5]], ["u", "v"], ["X1_at", "X2_at", "X3_at"])
    together, alone = (match_genes(read(t), ["MYC", "TP53"], mapping) for t in (new, new[:1]))
    assert together.expression.values.tolist() == [[4, 1], [5, 50]]
    pd.testing.assert_frame_equal(alone.expression, together.expression[:1])


def test_another_platform_is_matched_through_its_own_map(write):
    mapping = {"rule": "mean", "members": {"TP53": ["1_at"]}}
    probes = write(
        "ID\tgene_assignment\nx\tNM_1 // TP53 // p53\ny\tNM_2 // TP53 // p53\n", "map.tsv"
    )
    new = cohort_of(["x", "y"], gene_map=probes, known_genes=["TP53"], scale="log")
    assert match_genes(new, ["TP53"], mapping).expression["TP53"].tolist() == [0.5, 2.5]


def test_only_the_genes_that_another_file_has(write):
    other = write("gene,x,y\nENSG00000141510,1,2\nENSG00000136997,3,4\n", "other.csv")
    cohort = read(write("gene,a,b\nTP53,1,2\nESR1,3,4\nMYC,5,6\n"), shared_with=other)
    assert cohort.expression.to_dict("list") == {"TP53": [1, 2], "MYC": [5, 6]}
