"""Faults that users have met in other tools."""

import numpy as np
import pandas as pd
import pytest

from cohortwise import InputError, read
from cohortwise.analyses.patients import find_patients
from cohortwise.io.identifiers import match_genes, to_symbols
from cohortwise.io.outcomes import read_events, read_times
from cohortwise.io.sample_types import one_tumour_per_patient


def test_pitfall_01_the_sheet_settles_orientation(write, noted):
    table = write("id,u,v\np,1,2\nq,3,4\nr,5,6\n")
    assert read(table, write("id,arm\nu,x\nv,y\n", "s.csv")).expression.shape == (2, 3)
    across = read(table, write("id,arm\np,x\nq,y\nr,y\n", "s.csv"))
    assert across.expression.shape == (3, 2)
    assert noted(across, "in columns", "sample sheet")
    with pytest.raises(InputError, match="--genes-in"):
        read(write("id,1,2\n1,5,6\n2,7,8\n"), write("id,arm\n1,x\n2,y\n", "s.csv"))


def test_pitfall_02_samples_join_by_id(write, noted):
    sheet = write("sample,arm\nc,z\nspare,w\na,x\n", "s.csv")
    cohort = read(write("gene,a,b,c\nTP53,1,2,3\nMYC,4,5,6\n"), sheet)
    assert cohort.samples["arm"].fillna("?").to_dict() == {"a": "x", "b": "?", "c": "z"}
    assert noted(cohort, "Not in the sample sheet", "(b)")
    assert noted(cohort, "without expression", "spare")


def test_pitfall_03_names_mangled_by_r(write):
    sheet = write("sample,arm\n1-a,x\nb 2,y\nc-3,z\nc+3,w\n", "s.csv")
    cohort = read(write("gene,X1.a,b.2,c.3\nTP53,1,2,3\nMYC,4,5,6\n"), sheet)
    assert cohort.samples["arm"].fillna("?").to_dict() == {"1-a": "x", "b 2": "y", "c.3": "?"}


def test_pitfall_04_repeated_genes(write, noted):
    counts = read(write("gene,a,b\nTP53,1,2\nMYC,5,5\nTP53,10,20\n"))
    assert counts.expression["TP53"].tolist() == [11, 22]
    assert noted(counts, "1 gene id", "TP53", "sum")
    logs = read(write("gene,a,b\nTP53,1.5,2\nMYC,5,5\nTP53,2.5,\n"))
    assert logs.expression["TP53"].tolist() == [2, 2]


def test_pitfall_05_ensembl_versions_and_par_y(write, noted):
    rows = "ENSG00000141510.17,1\nENSG00000182378.14,5\nENSG00000182378.14_PAR_Y,2\nAC002398.12,9\n"
    cohort = read(write("gene,a\n" + rows))
    assert noted(cohort, "_PAR_Y")
    matched = match_genes(cohort, ["ENSG00000141510.3", "ENSG00000182378", "AC002398.1"], {})
    np.testing.assert_array_equal(matched.expression, [[1, 7, np.nan]])


def test_pitfall_06_symbols_made_into_dates(write, noted):
    cohort = read(write("gene,a\n2-Sep,1\n2-Mar,2\n2-Mar,3\nMar-07,4\n2021-12-01,5\nTP53,6\n"))
    genes = ["SEPT2", "2-Mar", "2-Mar (2)", "MARCH7", "DEC1", "TP53"]
    assert cohort.expression.columns.tolist() == genes
    assert noted(cohort, "left as they are", "2-Mar")
    assert to_symbols(genes).fillna("?").tolist()[:4] == ["SEPTIN2", "?", "?", "MARCHF7"]


def test_pitfall_07_coordinates_are_not_samples(write):
    header = "# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\tx/a.bam\tx/b.bam\n"
    rows = "TP53\t17\t100\t900\t-\t801\t5\t6\nMYC\t8;8\t10;70\t50;90\t+;+\t62\t7\t8\n"
    cohort = read(write(header + rows))
    assert cohort.expression.to_dict("list") == {"TP53": [5, 6], "MYC": [7, 8]}
    assert cohort.expression.index.tolist() == ["a", "b"]
    assert cohort.genes.columns.tolist() == ["Chr", "Start", "End", "Strand", "Length"]


def test_pitfall_08_counters_are_not_genes(write):
    cohort = read(write("gene,a,b\nN_unmapped,900,800\nTP53,1,2\nMYC,3,4\n__no_feature,70,60\n"))
    assert cohort.expression.sum(axis=1).tolist() == [4, 6]
    assert cohort.samples.loc["b"].to_dict() == {"N_unmapped": 800, "__no_feature": 60}


def test_pitfall_09_estimated_counts_are_not_tpm():
    random = np.random.default_rng(0)
    counts = random.lognormal(3, 2.5, (4, 500)).round()
    counts[:, ::2] *= 1.0137
    frame = pd.DataFrame(counts).add_prefix("gene")
    estimated = read(frame)
    assert estimated.scale == "counts"
    np.testing.assert_array_equal(estimated.expression, counts)
    assert read(frame.div(frame.sum(axis=1), axis=0) * 1e6).scale == "linear"


def test_pitfall_10_logs_are_not_logged_again(noted):
    logs = pd.DataFrame(np.random.default_rng(0).uniform(0, 14, (5, 50))).add_prefix("gene")
    assert noted(read(logs), "Read as log values", "they run from")
    assert noted(read(logs, scale="linear"), "second time")
    with pytest.raises(InputError, match="look like log values"):
        read(logs - 3, scale="linear")


def test_pitfall_11_characteristics_in_the_wrong_rows(write, series_matrix):
    text = series_matrix(
        '!Sample_characteristics_ch1\t"stage: III"\t"grade: 2"\t"stage: I; site: left"',
        '!Sample_characteristics_ch1\t"grade: 3"\t""\t"grade: 1"',
    )
    sheet = read(write(text)).samples
    assert sheet["grade"].tolist() == [3, 2, 1]
    assert sheet["stage"].fillna("?").tolist() == ["III", "?", "I"]


def test_pitfall_12_line_ends_inside_geo_metadata(write, series_matrix):
    text = series_matrix('!Sample_title\t"one\r\nand a half"\t"two\r"\t"three"')
    cohort = read(write(text))
    assert cohort.expression.loc["GSM1"].tolist() == [5.5, 1.5, 9]
    assert cohort.samples["title"].tolist() == ["one and a half", "two", "three"]
    with pytest.raises(InputError, match=r"not headed by .* GSM3, GSM4"):
        read(write(text.replace('"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"', "ID_REF\tGSM1\tGSM2\tGSM4")))


def test_pitfall_13_a_series_without_a_matrix(write, series_matrix):
    text = series_matrix('!Series_supplementary_file\t"ftp://host/suppl/counts.csv.gz"', rows=())
    with pytest.raises(InputError, match=r"no expression matrix.*counts\.csv\.gz"):
        read(write(text))


@pytest.mark.parametrize(("rule", "trained", "new"), [("mean", [5, 6], 5), ("highest", [8, 9], 1)])
def test_pitfall_14_probes_collapse_by_a_frozen_rule(write, noted, rule, trained, new):
    probes = write("probe,symbol\n1_at,TP53\n2_at,TP53\n3_at,MYC /// EGFR\n", "map.csv")
    table = write("id,a,b\n1_at,2,3\n2_at,8,9\n3_at,5.5,5\n")
    cohort = read(table, gene_map=probes, collapse=rule)
    assert cohort.expression.to_dict("list") == {"TP53": trained}
    assert noted(cohort, "several genes", "3_at")
    for options in ({}, {"gene_map": probes, "collapse": rule}):
        later = read(write("id,c\n2_at,1\n1_at,9\n3_at,0.5\n"), known_genes=["TP53"], **options)
        matched = match_genes(later, ["TP53"], cohort.provenance["gene_mapping"])
        assert matched.expression.to_dict("list") == {"TP53": [new]}


def test_pitfall_15_event_codes_and_times():
    labels = ["1:DECEASED", "0:LIVING", "ALIVE OR DEAD TUMOR FREE", "Dead", "[Not Available]"]
    events, note = read_events(pd.Series([*labels, "Died of Other Causes", 1.0], name="os"))
    np.testing.assert_array_equal(events, [1, 0, 0, 1, np.nan, 0, 1])
    assert "events 3" in note
    assert "other causes" in note
    for unknown in (["not dead"], [1, 2]):
        with pytest.raises(InputError, match="unknown meaning"):
            read_events(pd.Series(unknown))
    np.testing.assert_array_equal(read_times(pd.Series(["3.5", "[Not Available]"])), [3.5, np.nan])
    with pytest.raises(InputError, match="-4"):
        read_times(pd.Series([3, -4]))


def test_pitfall_17_missing_values_are_named(write, noted):
    cohort = read(write("gene,a,b\nTP53,1,NaN\nMYC,3,4\nEGFR,,\n"))
    assert noted(cohort, "Missing: 1 value", "(TP53)", "(b)")
    assert noted(cohort, "no values", "EGFR")


def test_pitfall_24_a_patient_stays_in_one_fold():
    values = np.random.default_rng(0).normal(8, 1, (20, 60))
    values[5] = values[4] + np.random.default_rng(1).normal(0, 0.1, 60)
    ids = ["TCGA-AA-0001-01A", "TCGA-AA-0001-11A", *(f"TCGA-AA-1{i:03}-01A" for i in range(18))]
    codes, notes = find_patients(read(pd.DataFrame(values, ids).add_prefix("gene")), None)
    assert (codes[0], codes[4], len(set(codes))) == (codes[1], codes[5], 18)
    assert len(notes) == 2


def test_pitfall_25_normal_tissue_is_not_followed_up():
    ids = ["TCGA-AA-0001-11A", "TCGA-AA-0001-06A", "TCGA-AA-0001-01A", "TCGA-AA-0002-11A", "x"]
    cohort = read(pd.DataFrame({"TP53": range(5), "MYC": 3}, index=ids))
    kept = one_tumour_per_patient(cohort, find_patients(cohort, None)[0])
    assert cohort.samples.index[kept].tolist() == ["TCGA-AA-0001-01A", "x"]
