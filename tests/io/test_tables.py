"""Plain tables as people save them give the cohort of a clean one, or a message."""

import bz2
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest

from cohortwise import InputError, read
from cohortwise.io.reading import with_sheet_columns

CLEAN = "gene,a,b,c\nTP53,5.25,1204.5,7\nESR1,0,12.75,\nMYC,33.5,41,100.5\n"
EXPECTED = pd.DataFrame(
    {"TP53": [5.25, 1204.5, 7], "ESR1": [0, 12.75, np.nan], "MYC": [33.5, 41, 100.5]},
    index=pd.Index(["a", "b", "c"], name="sample"),
)
LINES = CLEAN.splitlines()
SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1204", "1.204"),
    "thousands commas": CLEAN.replace("1204.5", '"1,204.5"'),
    "thousands spaces": CLEAN.replace("1204", "1\u00a0204"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "title": "Expression, batch 2\n\n" + CLEAN,
    "padded title": "Table S1,,,\n,,,\n" + CLEAN,
    "classes above the header": ",tumour,tumour,tumour\n" + CLEAN,
    "comments": "# made by a script, v2\n# on Monday\n" + CLEAN + "# end\n",
    "header behind a hash": "# a note\n#" + CLEAN,
    "empty rows": CLEAN.replace("\nESR1", "\n\n,,,\nESR1") + "\n\n",
    "footer": CLEAN + "Source: our lab\n",
    "totals": CLEAN + "Total,38.75,1258.25,107.5\n",
    "row numbers": "\n".join(f"{i or ''},{line}" for i, line in enumerate(LINES)),
    "short header": CLEAN.removeprefix("gene,"),
    "short header padded by a spreadsheet": CLEAN.replace("gene,a,b,c", "a,b,c,"),
    "write.table": '"a" "b" "c"\n"TP53" 5.25 1204.5 7\n"ESR1" 0 12.75 NA\n"MYC" 33.5 41 100.5\n',
    "trailing separators": "\n".join([LINES[0], *(line + "," for line in LINES[1:])]),
    "indented": "\n".join("," + line for line in LINES),
    "padded cells": CLEAN.replace(",", " , "),
    "all quoted": "\n".join('"' + line.replace(",", '","') + '"' for line in LINES),
    "error cell": CLEAN.replace("12.75,", "12.75,#DIV/0!"),
    "description": 'gene,description,a,b,c\nTP53,"p53, a\nguard",5.25,1204.5,7\n'
    "ESR1,receptor,0,12.75,\nMYC,,33.5,41,100.5\n",
    "genes in columns": EXPECTED.to_csv(),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_table_as_people_save_it(write, how):
    pd.testing.assert_frame_equal(read(write(SAVED[how])).expression, EXPECTED)


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip", "xlsx", "parquet", "xls"])
def test_containers(write, tmp_path, suffix):
    path = tmp_path / f"table.{suffix}"
    if suffix == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("table.csv", CLEAN)
    elif suffix == "xlsx":
        EXPECTED.T.to_excel(path, startrow=2, startcol=1)
    elif suffix == "parquet":
        EXPECTED.T.to_parquet(path)
    else:
        pack = {"bz2": bz2.compress, "xz": lzma.compress}.get(suffix, bytes)
        write(pack(CLEAN.encode()), path.name)
    cohort = read(path)
    pd.testing.assert_frame_equal(cohort.expression, EXPECTED)
    assert list(cohort.provenance["inputs"]) == [str(path.resolve())]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (CLEAN + "EGFR,4", "Line 5 .* cut short"),
        (CLEAN.replace("0,12.75", "0,1,12.75,3"), "Line 3 .* 6 cells"),
        (CLEAN.replace("41,100.5", "41") + "EGFR,1,2,3,4\n", "Line 4"),
        (CLEAN.replace("12.75", "high"), '"high" in row "ESR1", column "b"'),
        ("gene,a,b\nTP53,1,<1\nMYC,2,<1\nEGFR,3,4\n", '"<1" in row "TP53"'),
        (CLEAN.replace("ESR1", '"ESR1'), "quotation mark"),
        (CLEAN.replace("a,b,c", "a,b,a"), "share an id: a"),
        ("gene,a,b\nTP53,1,2,3\nMYC,4,5,6\n", "3 names for 4 columns"),
        ("gene,a,,c\nTP53,1,2,3\nMYC,4,5,6\n", "no name in column 3"),
        ("TP53,5,9\nMYC,7,2\n", "no header"),
        ("gene\ta\tb\nTP53\t1,204\t7\nMYC\t12\t9\n", "--decimal"),
        ("gene;a;b\nTP53;1.204;7\nMYC;12;9\n", "--decimal"),
        ("gene;a;b\nTP53;1,5;7,25\nMYC;12.5;9,5\n", "mixes decimal"),
        ("gene,logFC,P.Value\nTP53,1.5,0.01\nMYC,2,0.2\n", "no column of samples"),
        ("sample,age,sex,label\na,61,F,x\nb,47,M,y\n", "--samples"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (b"\x1f\x8b\x08\x00broken", "damaged"),
    ],
)
def test_a_faulty_table_gets_its_message(write, content, message):
    with pytest.raises(InputError, match=message):
        read(write(content))


def test_decimal_option_settles_thousands(write):
    path = write("gene\ta\tb\nTP53\t1,204\t7\nMYC\t12\t9\n")
    assert read(path, decimal="point").expression.at["a", "TP53"] == 1204
    assert read(path, decimal="comma").expression.at["a", "TP53"] == 1.204


def test_faults_far_down_a_table_are_met(write, monkeypatch):
    monkeypatch.setattr("cohortwise.io.chunks._CHUNK_CELLS", 30)
    start = "gene;a;b\n" + "".join(f"g{i};{i};0\n" for i in range(400))
    cohort = read(write(start + "g400;2,5;NA\n"))
    assert cohort.expression.loc["a"].tolist() == [*range(400), 2.5]
    with pytest.raises(InputError, match="Line 402"):
        read(write(start + "g400;2\ng401;1;2;3\n"))


@pytest.mark.parametrize("last", ["1", "n.d."])
def test_ids_stay_as_written(write, last):
    table = write(f"gene,007,NA,7,1e3\nNA,1,2,3,4\n0012,5,6,7,8\nnull,9,9,9,{last}\n")
    cohort = read(table, write("sample,n\n7,c\nNA,b\n007,a\n1e3,d\n", "sheet.csv"))
    assert cohort.expression.columns.tolist() == ["NA", "0012", "null"]
    assert cohort.samples["n"].to_dict() == {"007": "a", "NA": "b", "7": "c", "1e3": "d"}


def test_numbers_as_ids_on_both_axes(write):
    cohort = read(write("entrez,1,2,3\n7157,5,6,7\n2099,8,9,10\n"))
    assert cohort.expression["2099"].to_dict() == {"1": 8, "2": 9, "3": 10}


@pytest.mark.parametrize(
    "text", ["gene,x\nTP53,5\nMYC,9\n", "sample,TP53,MYC\nx,5,9\n", '"x"\n"TP53" 5\n"MYC" 9\n']
)
def test_one_sample(write, text):
    assert read(write(text)).expression.to_dict("index") == {"x": {"TP53": 5, "MYC": 9}}


def test_one_table_without_ids_and_with_a_label(write):
    cohort = read(write("hsa-mir-21,hsa-mir-22,groups\n900,31,YES\n800,7,NO\n700,12,YES\n"))
    assert cohort.expression["hsa-mir-21"].tolist() == [900, 800, 700]
    assert cohort.samples["groups"].tolist() == ["YES", "NO", "YES"]


@pytest.mark.parametrize("genes", ["V1,V2", "g1,g2", "7157,2099"])
def test_a_first_gene_with_distinct_counts_is_not_taken_for_ids(write, genes):
    cohort = read(write(f"{genes},label\n1,5,0\n2,8,1\n3,1,0\n"))
    assert cohort.expression.values.tolist() == [[1, 5], [2, 8], [3, 1]]


def test_a_label_in_the_first_column_is_not_an_id(write):
    cohort = read(write("kind,TP53,MYC\nx,1,2\ny,3,4\nx,5,6\ny,7,8\n"))
    assert cohort.samples["kind"].tolist() == ["x", "y", "x", "y"]


def test_a_label_in_a_row(write):
    cohort = read(write("gene,a,b,c\nlabel,x,None,x\nTP53,1,2,3\nMYC,4,5,6\nEGFR,7,8,9\n"))
    assert cohort.samples["label"].tolist() == ["x", "None", "x"]
    assert cohort.expression.columns.tolist() == ["TP53", "MYC", "EGFR"]


def test_numeric_labels_and_covariates_never_stay_among_the_genes(write):
    path = write("id,TP53,MYC,EGFR,sick,psa,age\na,5,90,1,0,1.5,61\nb,7,300,2,1,2.5,47\n")
    named = read(path, sheet_columns="Sick,psa")
    moved_later = with_sheet_columns(read(path), ["sick", "psa"])
    for cohort in (named, moved_later):
        assert cohort.expression.columns.tolist() == ["TP53", "MYC", "EGFR"]
        assert cohort.samples.loc["b"].to_dict() == {"sick": 1, "psa": 2.5, "age": 47}
        assert cohort.scale == "counts"
        assert sum(note.startswith("Read as") for note in cohort.notes) == 1
    assert with_sheet_columns(read(path, scale="linear"), ["psa"]).scale == "linear"


def test_a_gene_stays_when_the_sheet_has_a_column_of_its_name(write):
    sheet = write("sample,MYC\na,amplified\nb,no\nc,no\n", "sheet.csv")
    cohort = read(write(CLEAN), sheet, sheet_columns="MYC")
    assert "MYC" in cohort.expression
    assert cohort.samples["MYC"].tolist() == ["amplified", "no", "no"]


def test_conventions_for_files_and_frames(write, noted):
    frame = pd.DataFrame([[1, 2, 3], [4, 5, 6]], index=["u", "v"], columns=["p", "q", "r"])
    assert read(frame).expression.shape == (2, 3)
    from_file = read(write(frame.to_csv()))
    assert from_file.expression.shape == (3, 2)
    assert noted(from_file, "convention", "--genes-in")
    assert read(write(frame.to_csv()), known_genes=["q", "r"]).expression.shape == (2, 3)


def test_a_frame_is_not_changed_or_shared():
    frame = EXPECTED.copy()
    cohort = read(frame)
    frame.iloc[0, 0] = -1
    pd.testing.assert_frame_equal(cohort.expression, EXPECTED)


def test_frames_with_default_indexes():
    values = np.arange(12.0).reshape(4, 3)
    cohort = read(pd.DataFrame(values), pd.DataFrame({"label": list("xyxy")}))
    np.testing.assert_array_equal(cohort.expression, values)
    assert cohort.samples["label"].tolist() == list("xyxy")


def test_workbook_with_expression_and_samples(tmp_path):
    path = tmp_path / "study.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"id": ["c", "a", "b"], "arm": list("zxy")}).to_excel(
            book, sheet_name="Samples"
        )
        EXPECTED.T.to_excel(book, sheet_name="TPM")
    assert read(path, path).samples["arm"].tolist() == list("xyz")
    with pd.ExcelWriter(path, mode="a") as book:
        (2 * EXPECTED.T).to_excel(book, sheet_name="Doubled")
    with pytest.raises(InputError, match=r"--table: .*TPM, Doubled"):
        read(path)
    assert read(path, table="doubled").expression.at["a", "TP53"] == 10.5


def test_several_tables_join_by_gene(write):
    first = write("gene,a\nTP53,1\nMYC,2\n", "1.csv")
    cohort = read([first, write("gene,b\nMYC,4\nTP53,3\nEGFR,5\n", "2.csv")])
    np.testing.assert_array_equal(cohort.expression, [[1, 2, np.nan], [3, 4, 5]])
    with pytest.raises(InputError, match="logarithms"):
        read([first, write("gene,b\nMYC,4.5\nTP53,3.5\n", "2.csv")])


def test_a_gene_column_with_no_name_is_left_out_unless_the_header_may_be_short(write, noted):
    rows = "a,x,1.5,2.5,3.5\nb,y,4.5,5.5,6.5\n"
    cohort = read(write("sample,label,TP53,,MYC\n" + rows))
    assert cohort.expression.to_dict("list") == {"TP53": [1.5, 4.5], "MYC": [3.5, 6.5]}
    assert noted(cohort, "1 gene with no id")
    with pytest.raises(InputError, match="no name in column 5"):
        read(write("sample,label,TP53,MYC,\n" + rows))


def test_a_long_table_is_told_to_be_pivoted(write):
    rows = [f"{sample},{gene},2{n}.5" for sample in "abc" for n, gene in enumerate(("IL6", "TNF"))]
    with pytest.raises(InputError, match="Pivot"):
        read(write("\n".join(["Sample Name,Target Name,CT", *rows])))


def test_nanostring_controls_are_not_genes(write):
    cohort = read(write("Name,a,b\nTP53,5,9\nMYC,7,2\nPOS_A,900,800\nNEG_B(0),1,2\n"))
    assert list(cohort.expression) == ["TP53", "MYC"]
