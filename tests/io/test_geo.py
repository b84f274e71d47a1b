"""GEO's files, and downloads from a local server laid out like NCBI's."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from cohortwise import InputError, progress, read

PLATFORM = (
    "^PLATFORM = GPL96\n!platform_table_begin\nID\tGene title\tGene symbol\n"
    "1_at\ttumor protein\tTP53\n2_at\ttumor protein\tTP53\n3_at\t\t\n!platform_table_end\n"
)
ON_GPL96 = '!Sample_platform_id\t"GPL96"\t"GPL96"\t"GPL96"'
DATA_SET = (
    "^DATASET = GDS12\n!dataset_platform = GPL96\n^SUBSET = GDS12_1\n!subset_description = sick\n"
    "!subset_sample_id = GSM2\n!subset_type = disease state\n^DATASET = GDS12\n"
    "#GSM1 = Value for GSM1: first; src: blood\n#GSM2 = Value for GSM2: second; src: blood\n"
    "!dataset_table_begin\nID_REF\tIDENTIFIER\tGSM1\tGSM2\n1_at\tTP53\t100\t200\n"
    "2_at\tTP53\t300\tnull\n!dataset_table_end\n"
)


def soft_sample(accession, platform, *rows):
    return (
        f"^SAMPLE = {accession}\n!Sample_platform_id = {platform}\n"
        f"!Sample_characteristics_ch1 = from: {accession}\n!sample_table_begin\n"
        "ID_REF\tVALUE\tABS_CALL\n" + "".join(f"{row}\tP\n" for row in rows) + "!sample_table_end\n"
    )


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves the folder geo/. It cuts short as many files as ``faults`` says."""

    class Handler(SimpleHTTPRequestHandler):
        def copyfile(self, source, target):
            content = source.read()
            if self.path.endswith(".gz") and server.faults:
                server.faults -= 1
                content = content[:20]
            target.write(content)

        def log_message(self, *arguments):
            server.requests += 1

    server = HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path))
    server.faults = server.requests = 0
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("COHORTWISE_GEO_URL", f"http://127.0.0.1:{server.server_port}/geo")
    monkeypatch.setenv("COHORTWISE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("cohortwise.io.formats.geo_download._WAITS", (0, 0))
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def series(write, series_matrix):
    write(
        series_matrix(ON_GPL96), "geo/series/GSE63nnn/GSE63990/matrix/GSE63990_series_matrix.txt.gz"
    )
    return write(PLATFORM, "geo/platforms/GPLnnn/GPL96/annot/GPL96.annot.gz")


def test_an_accession_is_downloaded_once_with_its_platform(server, series):
    shown = {}

    @contextmanager
    def display(description, total):
        yield shown.setdefault(description, []).append

    token = progress.display.set(display)
    cohort = read("GSE63990")
    progress.display.reset(token)
    assert cohort.expression.to_dict("list") == {"TP53": [3.5, 4.5, 5.5]}
    assert sum(shown["Downloading GPL96.annot.gz"]) == 100
    assert len(cohort.provenance["inputs"]) == 2
    before = server.requests
    assert read("gse63990", collapse="none").expression.shape == (3, 3)
    assert server.requests == before


def test_a_broken_download_is_retried_and_never_cached(server, series):
    server.faults = 3
    with pytest.raises(InputError, match="Cannot download"):
        read("GSE63990")
    server.faults = 2
    assert read("GSE63990").expression.shape == (3, 1)


def test_a_platform_without_annotation(server, series, write, noted):
    series.unlink()
    assert noted(read("GSE63990"), "no table of the probes")
    write(PLATFORM, "geo/query/acc.cgi")
    assert read("GSE63990").expression.columns.tolist() == ["TP53"]


def test_a_series_on_two_platforms(server, series, write, series_matrix):
    for platform in ("GPL96", "GPL97"):
        write(
            series_matrix(ON_GPL96),
            f"geo/series/GSEnnn/GSE7/matrix/GSE7-{platform}_series_matrix.txt.gz",
        )
    with pytest.raises(InputError, match="--table: GPL96, GPL97"):
        read("GSE7")
    assert read("GSE7", table="GPL96").expression.shape == (3, 1)


def test_an_unknown_accession(server):
    with pytest.raises(InputError, match="no files for GSE1"):
        read("GSE1")


def test_a_data_set(server, series, write):
    path = write(DATA_SET, "geo/datasets/GDSnnn/GDS12/soft/GDS12.soft.gz")
    cohort = read(path)
    assert cohort.scale == "linear"
    assert cohort.samples.loc["GSM2", ["title", "disease state"]].tolist() == ["second", "sick"]
    assert read("GDS12").expression["TP53"].tolist() == [200, 200]


def test_a_series_as_the_sheet_of_its_supplementary_table(server, write, series_matrix):
    text = series_matrix(
        '!Sample_title\t"a"\t"b"\t"c"',
        '!Sample_characteristics_ch1\t"n: 1"\t"n: 2"\t"n: 3"',
        rows=(),
    )
    path = write(text, "geo/series/GSEnnn/GSE8/matrix/GSE8_series_matrix.txt.gz")
    for sheet in (path, "GSE8"):
        assert read(write("gene,c,a\nTP53,1,2\nMYC,3,4\n"), sheet).samples["n"].tolist() == [3, 1]


def test_a_family_joins_its_samples_by_probe(write):
    family = (
        "^SERIES = GSE1\n"
        + PLATFORM
        + soft_sample("GSM1", "GPL96", "1_at\t1.5", "2_at\t2.5", "3_at\t9")
        + soft_sample("GSM2", "GPL96", "3_at\t9", "2_at\t6.5", "1_at\t5.5")
    )
    cohort = read(write(family, "family.soft.gz"))
    assert cohort.expression["TP53"].to_dict() == {"GSM1": 2, "GSM2": 6}
    assert cohort.samples["from"].tolist() == ["GSM1", "GSM2"]
    with pytest.raises(InputError, match="--table: GPL96, GPL97"):
        read(write(family + soft_sample("GSM3", "GPL97", "9_at\t1.5")))


def test_a_series_matrix_that_is_cut_short(write, series_matrix):
    with pytest.raises(InputError, match="cut short"):
        read(write(series_matrix().removesuffix("!series_matrix_table_end\n")))


def test_no_break_spaces_in_soft_metadata_are_spaces(write):
    def sample(accession, space):
        fact = f"!Sample_characteristics_ch1 = cell{space}type:{space}T{space}cell\n"
        heading, rest = soft_sample(accession, "GPL96", "1_at\t1.5", "2_at\t2.5").split("\n", 1)
        return f"{heading}\n{fact}{rest}"

    cohort = read(write(sample("GSM1", " ") + sample("GSM2", "\xa0"), "family.soft"))
    assert cohort.samples["cell type"].tolist() == ["T cell", "T cell"]
