"""Files from GEO, cBioPortal and the quantifiers, read in place where they are at hand."""

import numpy as np
import pandas as pd
import pytest

from cohortwise import InputError, read
from cohortwise.analyses.patients import find_patients
from cohortwise.io.outcomes import read_events

READ = {
    "cbioportal/study_es_0": (526, 6, "log", 1.4345),
    "cbioportal/study_es_0/*Zscores.txt": (526, 5, "zscore", 0.7393),
    "featurecounts/*": (6, 1378, "counts", 0),
    "gct/*n5x10.gct": (5, 10, "log", 11.3819),
    "gct/*l1000.gct": (377, 978, "log", 11.3819),
    "geo-series-matrix/GSE14520*": (43, 22268, "log", 6.471),
    "geo-series-matrix/GSE42872*": (6, 33297, "log", 7.24559),
    "geo-soft/GDS507*": (17, 22645, "linear", 4254),
    "geo-soft/GSM11805*": (1, 22283, "linear", 953.9),
    "htseq/Count*": (1, 57773, "counts", 1456),
    "htseq/WTCHG*": (1, 3551, "counts", 148),
    "htseq/counts*": (2, 49768, "counts", 0),
    "kallisto": (2, 14, "counts", 102.328),
    "r-write-table/cervical.txt": (58, 714, "counts", 865),
    "r-write-table/counts_data.csv": (8, 64102, "counts", 679),
    "rsem": (1, 58243, "counts", 0),
    "salmon/Sample*": (3, 500, "counts", 1.001),
    "star": (1, 57773, "counts", 0),
    "xena/dense*": (550, 33, "log", 12.22),
}
REFUSED = {
    "cbioportal/*/data_clinical*": "--samples",
    "gct/*.cls": "--samples",
    "geo-s*/GSE156063*": "GSE156063_swab_gene_counts.csv.gz",
    "geo-soft/GPL97*": "--gene-map",
    "xena/*survival*": "--samples",
    "xlsx/GSE*": "only lists",
    "xlsx/survival*": "--samples",
}
SCALES = {
    "breast-nki": "log",
    "ccrcc-nivolumab": "log",
    "cervical-mirna": "counts",
    "gtex-26tissues": "log",
    "metabric": "zscore",
    "sepsis-11studies": "log",
    "tcga-brca-rna909": "linear",
}


@pytest.mark.parametrize("pattern", READ)
def test_expression_files(shared_data, pattern):
    cohort = read(sorted((shared_data / "formats").glob(pattern)))
    assert (*cohort.expression.shape, cohort.scale, cohort.expression.iat[0, 0]) == READ[pattern]


@pytest.mark.parametrize("pattern", REFUSED)
def test_other_files(shared_data, pattern):
    paths = list((shared_data / "formats").glob(pattern))
    assert paths
    for path in paths:
        with pytest.raises(InputError, match=REFUSED[pattern]):
            read(path)


@pytest.mark.parametrize("name", SCALES)
def test_cohorts(shared_data, name):
    folder = shared_data / "cohorts" / name
    cohort = read(folder)
    assert cohort.scale == SCALES[name]
    bare = pd.read_csv(folder / "expression.csv.gz", index_col=0)
    np.testing.assert_allclose(cohort.expression, bare.T, rtol=1e-14)
    expected = cohort.samples.get("patient", cohort.samples.index).nunique()
    assert len(set(find_patients(cohort, None)[0])) == expected


def test_metabric_with_its_clinical_files(shared_data):
    folder = shared_data / "cohorts" / "metabric"
    clinical = list((shared_data / "formats" / "cbioportal" / "brca_metabric").iterdir())
    sheet = read(folder / "expression.csv.gz", clinical).samples
    known = pd.read_csv(folder / "samples.csv", index_col=0)
    assert read_events(sheet["OS_STATUS"])[0].tolist() == known["event"].tolist()
    assert set(sheet["ER_STATUS"].dropna()) == {"+", "-"}


def test_xena_survival_with_dots_in_its_ids(shared_data):
    expression = pd.DataFrame({"TP53": [1, 2]}, ["TCGA-55-8506-11A", "TCGA-NJ-A4YI-01A-11R"])
    cohort = read(expression, shared_data / "formats" / "xena" / "TCGA-LUAD.survival.tsv")
    assert cohort.samples["_OS"].tolist() == [11, 4]
