import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rdata
from scipy.sparse import csr_matrix

from cohortwise import InputError, read

FIXTURES = Path(__file__).parent / "fixtures"
R_COUNTS = pd.DataFrame(
    [[5.0, 0, 120, 33], [7, 1, 98, 41], [2, 0, 310, 12]],
    index=pd.Index(["s-1", "s-2", "s-3"], name="sample"),
    columns=["TP53", "ESR1", "GAPDH", "HLA-A"],
    dtype=float,
)
GCT = "#1.2\n2\t3\nName\tDescription\ta\tb\tc\n1_at\tTP53\t1.5\t2\t3\n2_at\tTP53\t4.5\t5\t6\n"
TRANSCRIPTS = ["ENST00000000001.2", "ENST00000000002.1", "ENST00000000003.1"]


def star(forward, reverse):
    counters = "".join(f"N_{name}\t9\t9\t9\n" for name in ("unmapped", "noFeature"))
    return f"{counters}TP53\t{forward + reverse}\t{forward}\t{reverse}\nMYC\t0\t0\t0\n"


@pytest.mark.parametrize("name", ["matrix", "sparse", "frame", "tibble"])
def test_r_tables(name):
    pd.testing.assert_frame_equal(read(FIXTURES / f"{name}.rds").expression, R_COUNTS)


@pytest.mark.parametrize("name", ["eset", "dgelist", "experiment", "ranged", "deseq"])
def test_bioconductor_objects(name):
    cohort = read(FIXTURES / f"{name}.rds")
    pd.testing.assert_frame_equal(cohort.expression, R_COUNTS)
    assert cohort.samples["arm"].fillna("?").tolist() == ["case", "?", "control"]
    np.testing.assert_array_equal(cohort.samples["age"], [61, 47, np.nan])


def test_r_choices_gaps_and_faults(write):
    workspace = FIXTURES / "workspace.RData"
    with pytest.raises(InputError, match="--table: counts, logged"):
        read(workspace)
    assert read(workspace, workspace, table="counts").samples.at["s-3", "arm"] == "control"
    logged = read(FIXTURES / "experiment.rds", table="logged")
    np.testing.assert_allclose(logged.expression, np.log2(R_COUNTS + 1))
    assert np.isnan(read(FIXTURES / "gap.rds").expression.at["s-2", "ESR1"])
    with pytest.raises(InputError, match="dimnames"):
        read(FIXTURES / "unnamed.rds")
    with pytest.raises(InputError, match="as an R file"):
        read(write("gene,a\nTP53,1\n", "text.rds"))


# anndata cannot yet write the strings of pandas 3.
@pytest.mark.filterwarnings("ignore:The .future.infer_string")
@pytest.mark.parametrize("on_disk", [False, True])
def test_anndata(tmp_path, on_disk):
    anndata = pytest.importorskip("anndata")
    with pd.option_context("future.infer_string", False):
        source = anndata.AnnData(
            csr_matrix(R_COUNTS.to_numpy()),
            obs=pd.DataFrame({"arm": pd.Categorical(list("xyx"))}, index=list(R_COUNTS.index)),
            var=pd.DataFrame(index=list(R_COUNTS.columns)),
            layers={"halved": R_COUNTS.to_numpy() / 2},
        )
        if on_disk:
            source.write_h5ad(tmp_path / "cohort.h5ad")
            source = tmp_path / "cohort.h5ad"
    cohort = read(source)
    pd.testing.assert_frame_equal(cohort.expression, R_COUNTS)
    assert cohort.samples["arm"].tolist() == list("xyx")
    pd.testing.assert_frame_equal(read(source, table="halved").expression, R_COUNTS / 2)


def test_an_h5ad_whose_writing_broke_off_is_refused(tmp_path):
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "cut.h5ad", "w") as file:
        file["X"] = R_COUNTS.to_numpy()
        file.create_group("obs").attrs.update(
            {"encoding-type": "dataframe", "encoding-version": "0.2.0", "_index": "id"}
        )
        file["obs"].attrs["column-order"] = []
        file["obs/id"] = list(R_COUNTS.index)
    with pytest.raises(InputError, match=r"cut\.h5ad"):
        read(tmp_path / "cut.h5ad")


def test_a_missing_extra_says_what_to_install(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "anndata", None)
    with pytest.raises(InputError, match=r"cohortwise\[h5ad\]"):
        read(write("", "cohort.h5ad"))


@pytest.mark.parametrize("labels", ["0 0 1", "sick sick well", "s s w"])
def test_gct_with_cls(write, labels):
    cohort = read(write(GCT, "x.gct"), write(f"3 2 1\n# sick well\n{labels}\n", "x.cls"))
    assert cohort.samples["class"].tolist() == ["sick", "sick", "well"]
    assert cohort.expression["2_at"].tolist() == [4.5, 5, 6]


@pytest.mark.parametrize(
    ("cls", "message"),
    [("3 2 1\n# x y\n1 0 0", "programs disagree"), ("2 2 1\n# x y\n0 1", "labels 2 samples")],
)
def test_a_cls_that_may_mislabel_is_refused(write, cls, message):
    with pytest.raises(InputError, match=message):
        read(write(GCT, "x.gct"), write(cls, "x.cls"))


def test_gct_sizes_metadata_and_own_symbols(write):
    assert read(write(GCT), collapse="mean").expression["TP53"].tolist() == [3, 3.5, 4.5]
    with pytest.raises(InputError, match="declares 3 genes"):
        read(write(GCT.replace("2\t3\nName", "3\t3\nName")))
    newer = "#1.3\n1\t2\t1\t1\nid\tset\ta\tb\ndose\tna\t10\t-666\n1_at\t4\t1.5\t2.5\n"
    cohort = read(write(newer))
    assert cohort.expression["1_at"].to_dict() == {"a": 1.5, "b": 2.5}
    np.testing.assert_array_equal(cohort.samples["dose"], [10, np.nan])


@pytest.mark.parametrize(
    ("libraries", "options", "expected"),
    [
        ([(2, 98), (1, 50)], {}, [98, 50]),
        ([(98, 2), (50, 1)], {}, [98, 50]),
        ([(40, 60), (30, 21)], {}, [100, 51]),
        ([(2, 98), (30, 21)], {}, [100, 51]),
        ([(2, 98), (1, 50)], {"strand": "forward"}, [2, 1]),
    ],
)
def test_star_uses_one_strand_for_all(write, tmp_path, libraries, options, expected):
    for name, library in zip("ab", libraries, strict=True):
        write(star(*library), f"{name}_ReadsPerGene.out.tab")
        write("a log", f"{name}_Log.final.out")
    cohort = read(tmp_path, **options)
    assert cohort.expression["TP53"].to_dict() == dict(zip("ab", expected, strict=True))


def test_gdc_download_with_its_sheet(write, tmp_path):
    header = (
        "# gene-model: GENCODE v36\ngene_id\tgene_name\tgene_type\tunstranded\tstranded_first\t"
        "stranded_second\ttpm_unstranded\nN_unmapped\t\t\t9\t9\t9\t\nN_noFeature\t\t\t8\t8\t8\n"
    )
    sheet = "File ID\tFile Name\tCase ID\n"
    for i in (1, 2):
        name = f"f{i}.rna_seq.augmented_star_gene_counts.tsv"
        rows = f"ENSG00000141510.18\tTP53\tcoding\t{i}0\t4\t6\t{i}.5\n"
        rows += "ENSG00000136997.2\tMYC\tcoding\t3\t1\t2\t7\n"
        write(header + rows, f"d{i}/{name}")
        sheet += f"d{i}\t{name}\tP{i}\n"
    write(sheet, "gdc_sample_sheet.2024-01-01.tsv")
    cohort = read(tmp_path, gene_ids="symbol")
    assert cohort.expression.to_dict("list") == {"TP53": [10, 20], "MYC": [3, 3]}
    assert cohort.samples["Case ID"].tolist() == ["P1", "P2"]
    tpm = read(tmp_path, table="tpm_unstranded")
    assert (tpm.scale, tpm.expression.iloc[:, 0].tolist()) == ("linear", [1.5, 2.5])


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        ("{}/quant.sf", "Name Length EffectiveLength TPM NumReads", "{} 900 700.5 3.5 {}"),
        ("{}/abundance.tsv", "target_id length eff_length est_counts tpm", "{} 900 700.5 {} 3.5"),
        (
            "{}.isoforms.results",
            "transcript_id gene_id length effective_length expected_count TPM FPKM",
            "{} G 900 700.5 {} 3.5 2.5",
        ),
    ],
)
def test_transcript_quantifiers(write, tmp_path, name, header, row):
    for sample, counts in {"a": [1.5, 2, 4], "b": [0, 7.25, 1]}.items():
        lines = [header, *map(row.format, TRANSCRIPTS, counts)]
        write("\n".join(lines).replace(" ", "\t"), "runs/" + name.format(sample))
    transcripts = read(tmp_path / "runs")
    assert (transcripts.scale, transcripts.expression.columns.tolist()) == ("counts", TRANSCRIPTS)
    headless = write("ENST00000000001,G1\nENST00000000002,G1\nENST00000000003,G2\n", "map.csv")
    genes = read(tmp_path / "runs", gene_map=headless).expression
    assert genes.to_dict("index") == {"a": {"G1": 3.5, "G2": 4}, "b": {"G1": 7.25, "G2": 1}}


def test_htseq_files_called_alike(write):
    files = [write(f"TP53\t{i}\nMYC\t2\n__no_feature\t9\n", f"s{i}/counts.txt") for i in (3, 4)]
    assert read(files).expression["TP53"].to_dict() == {"s3": 3, "s4": 4}


def test_cbioportal_study(write, tmp_path):
    table = "Hugo_Symbol\tEntrez_Gene_Id\ta\tb\nTP53\t7157\t1.5\t2\n\t4609\t3\t4\n"
    write(table, "data_mrna_seq.txt")
    write(table, "data_mrna_seq_zscores.txt")
    write("#Id\tId\nPATIENT_ID\tSAMPLE_ID\nP\ta\nP\tb\n", "data_clinical_sample.txt")
    write("#Id\tAge\nPATIENT_ID\tAGE\nP\t50\n", "data_clinical_patient.txt")
    cohort = read(tmp_path)
    assert cohort.expression.to_dict("list") == {"TP53": [1.5, 2], "4609": [3, 4]}
    assert cohort.samples["AGE"].tolist() == [50, 50]


def test_xena_matrix_has_its_genes_under_the_word_sample(write):
    cohort = read(write("sample\tTCGA-AA-0001-01\tTCGA-AA-0002-01\nTP53\t9.5\t8\nMYC\t7\t6\n"))
    assert cohort.expression.columns.tolist() == ["TP53", "MYC"]


def test_arrayexpress_table_with_sdrf(write):
    table = write(
        "Hybridization REF\th1\th1\th2\th2\nReporter REF\tsignal\tp\tsignal\tp\n"
        "1_at\t5.5\t0.1\t6.5\t0.2\n2_at\t7.5\t0.3\t8.5\t0.4\n"
    )
    sdrf = write(
        "Source Name\tCharacteristics[disease]\tProtocol REF\tHybridization Name\tProtocol REF\t"
        "Array Data File\nliver 2\tnormal\tP-1\th2\tP-2\tc.txt\n"
        "liver 1\tcancer\tP-1\th1\tP-2\ta.txt\n"
        "liver 1\tcancer\tP-1\th1\tP-2\tb.txt\n",
        "study.sdrf.txt",
    )
    with pytest.raises(InputError, match="--table: signal, p"):
        read(table, sdrf)
    cohort = read(table, sdrf, table="signal")
    assert cohort.expression["2_at"].tolist() == [7.5, 8.5]
    assert cohort.samples["disease"].tolist() == ["cancer", "normal"]


def test_a_table_inside_a_list_in_an_r_file(tmp_path):
    table = pd.DataFrame({"TP53": [5.0, 9.0], "MYC": [7.0, 2.0]}, index=[1, 2])
    rdata.write_rda(tmp_path / "study.rda", {"study": {"X": table, "Y": np.arange(2)}})
    assert read(tmp_path / "study.rda").expression["MYC"].tolist() == [7, 2]
