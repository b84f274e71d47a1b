"""Steps between raw values and a classifier: scikit-learn transformers, frozen once fitted."""

from cohortwise.registry import Registry

STEPS = Registry(
    "cohortwise.preprocess",
    {
        "filter": "gene_filter:GeneFilter",
        "cpm": "depth:CountsPerMillion",
        "upper-quartile": "depth:UpperQuartile",
        "tmm": "depth:TMM",
        "brightness": "depth:Brightness",
        "median-of-ratios": "depth:MedianOfRatios",
        "log2": "log2:Log2",
        "ranks": "ranks:WithinSampleRanks",
        "impute": "impute:Impute",
        "zscore": "scaling:ZScore",
        "minmax": "scaling:MinMax",
        "top-genes": "top_genes:TopGenes",
    },
)

__getattr__ = STEPS.attribute
