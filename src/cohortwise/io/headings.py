"""What a column's heading says that it holds, whatever its case and punctuation."""

import re
from collections.abc import Callable

_ID = "(s|ids?|names?|identifiers?|ref|no|number|code|barcode|accession)?"
_SYMBOL = (
    "(pr|official|approved|external|associated|hugo|hgnc|mgi|ilmn)?(gene)?symbols?"
    "|(external|associated)?genenames?|hugo|hgnc|ilmngene"
)
_GENE = (
    f"{_SYMBOL}|(pr|ncbi)?(gene|feature|probe|probeset|transcript|tx|target|tracking|reporter"
    f"|composite(element|sequence)|mirna|mir|locus|orf|refseq|unigene|genbank){_ID}|idref"
    f"|(ensembl|entrez|ensg)(gene|transcript)?{_ID}(version)?|hybridi[sz]ationref|scanref"
    "|geneaftercombatwithcovariates"
)
_SAMPLE = (
    f"(bcr)?(sample|specimen|patient|subject|donor|individual|participant|case|run|library|array"
    f"|assay|source|geo|gsm|cellline|biocollection){_ID}|barcode|[sp]id"
)
_ROW_NUMBER = r"x?|unnamed\d*|v1|x1|column1|index|idx|row(s|number|num|no|id|names?)?|n[or]?|number"
_PUNCTUATION = re.compile(r"[\W_]")


def bare(heading: str) -> str:
    """A heading in lower case, without spaces or punctuation."""
    return _PUNCTUATION.sub("", heading.lower())


def _heading(pattern: str) -> Callable[[str], bool]:
    matches = re.compile(pattern).fullmatch
    return lambda name: bool(matches(bare(name)))


names_symbols = _heading(_SYMBOL)
names_genes = _heading(_GENE)
names_samples = _heading(_SAMPLE)
names_row_numbers = _heading(_ROW_NUMBER)
names_ids = _heading(f"{_GENE}|{_SAMPLE}|x?|unnamed0|index|row(names?|id)?|ids?|names?|identifier")
names_totals = _heading("(grand|row|column)?(totals?|sums?|means?)|average|avg|median|stdev")
names_one_measurement = _heading(
    "(raw|read|expected|est)?counts?|reads|values?|expr(ession)?|signal|intensity|tpm|[fr]pkm|cpm"
)
names_batches = _heading(
    "(seq|sequencing|clinical|medical|study)?(site|lab|cent(er|re)|hospital|run)(id)?"
    "|(cohort|series|lane|chip)(id)?"
    "|.*(study|batch|dataset|plate|platform|flowcell)(id|no|number|name|code)?"
    "|batch.*"
)
describes_genes = _heading(
    f"{_GENE}|(gene|transcript|exon|effective|eff|feature)?(length|width|size)(bp|kb)?"
    "|chr|chrom|chromosome(name)?|seqnames?|contig|strand|cytoband|band|position|coordinates?"
    "|(gene|tx|chrom|chr|transcript)?(start|end|stop)(pos|position|bp)?|gc(content|percent)?"
    "|(gene|transcript)?(bio)?type|(gene)?(description|title|annotation)|identifier|gweight"
    "|basemean|log2?(fc|foldchange)|lfcse|aveexpr|logcpm|(adj)?[pq]val(ue)?|padj|fdr"
)
describes_samples = _heading(
    f"{_SAMPLE}|labels?|class(es)?|groups?|target|outcome|response|responder|diagnosis|disease"
    "|condition|phenotype|treatment|tissue|subtype|sampletype|study|cohort|batch|plate|sex|gender"
    "|age(atdiagnosis|years)?|bmi|(tumou?r)?(stage|grade)|tumou?rsize|relapse|recurrence|death"
    "|(vital|er|pr|her2|node|disease)?status|censored|timetoevent|days|months|years|time|event"
    "|(os|dfs|rfs|pfs|pfi|dfi|dss|dmfs|surv|survival|followup)(time|days|months|status|event|ind)?"
)
