"""Names that tell what a row or a column holds."""

import re


def key(name: str) -> str:
    """A name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile("|".join(words.split()))


# All but the last two are matched against the whole key of a name.
GENE_HEADING = _any_of(
    r"""(ensembl|entrez|hgnc|mgi|ncbi|external)?gene(s|ids?|symbols?|names?)? idref symbol
    (probe|probeset|transcript|feature|target|tracking|protein|mirna|clone)s?(ids?|names?)?
    (ensembl|entrez|hgnc|hugo|mgi|refseq|uniprot|unigene)(ids?|symbol)?"""
)
SAMPLE_HEADING = _any_of(
    r"(sample|patient|subject|donor|cell|cellline|array|specimen|animal|mouse)s?"
    r"(ids?|names?|no|number)? barcode geoaccession"
)
ANY_HEADING = _any_of(r"ids? names? index rownames x unnamed0 identifier")
GENE_ANNOTATION = _any_of(
    GENE_HEADING.pattern
    + r""" chr chrom chromosome(name)? seqnames? (gene|tx)?(start|end|stop)(position|bp)? strand
    position locus (gene|transcript|exon|eff|effective)?(length|width)(bp|kb)?
    (percent)?gc(content)?
    (gene)?(description|title|biotype) genetype desc annotation notes? comments? taxid gweight id
    basemean aveexpr log2?(fc|foldchange|cpm) foldchange lfcse stat (adj)?[pq]val(ue)? padj fdr
    total sum mean average median sd stdev variance"""
)
# In the order in which they are preferred as the class.
CLASS_NAMES = _any_of(
    r"""(class(es)?(label)?) (labels?) ((sample)?group) (condition) (diagnosis) (phenotype)
    ((tumou?r|cancer|sample|cell)?(sub)?type) (tissue(type)?) (disease(state|status)?)
    (treat(ment|edwith)) (genotype(variation)?) (status|outcome|response|category|target)
    (cluster|leiden|louvain|seuratclusters)"""
)
# Groups of samples that are seldom the class, even where they are written as numbers.
OTHER_GROUPS = _any_of(
    r"(batch|plate|lane|flowcell|replicate|pair|site|cent(er|re)|cohort|individual)(id|no|number)? "
    r"sex gender " + SAMPLE_HEADING.pattern
)
SAMPLE_ANNOTATION = _any_of(
    rf"""{CLASS_NAMES.pattern} {OTHER_GROUPS.pattern} age(at\w+|in\w+|years?|months?|weeks?|days?)?
    (tumou?r)?(stage|grade|purity) time(point)? days? hours? weeks? dose (body)?weight height bmi
    rin (scan|run)?date (overall)?survival\w* (os|pfs|dfs|rfs)(time|status|event|months|days) event
    smoker smoking(status)? passage lib(rary)?size (size|norm)factors? depth eweight
    total(counts|reads)? sum mean average n(count|feature)rna ngenes percentmt
    nofeature ambiguous toolowaqual notaligned alignmentnotunique
    n(unmapped|multimapping|nofeature|ambiguous)"""
)
GENE_NAME = re.compile(
    r"ENS[A-Z]*[GT]\d{6,}.*|.+_at|ILMN_\d+|A_\d\d_P\d+|[NX][MR]_\d+.*|FBgn\d+|AT\dG\d{5}|cg\d{8}"
    r"|(\w{3}-)?(miR|let)-\d.*|GAPDH|ACTB|TP53|A1BG|A2M|EGFR|MYC|BRCA1|ESR1|CD3E|PTEN|XIST|B2M",
    re.IGNORECASE,
)
SAMPLE_NAME = re.compile(
    r"GSM\d+.*|[SED]RR\d+.*|TCGA[-.].+|GTEX[-.].+|.+\.(bam|cel)(\.gz)?|[ACGT]{12,}.*"
    r"|(sample|patient|subject|donor)[ _.-]?\d+",
    re.IGNORECASE,
)


def is_a(pattern: re.Pattern[str], name: str) -> bool:
    return pattern.fullmatch(key(name)) is not None


def is_heading(name: str) -> bool:
    """Whether this is what stands above a column of names."""
    headings = (GENE_HEADING, SAMPLE_HEADING, ANY_HEADING)
    return not name or any(is_a(pattern, name) for pattern in headings)
