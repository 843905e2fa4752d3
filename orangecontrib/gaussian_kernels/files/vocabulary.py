"""Names that tell what a row or a column holds."""

import re


def key(name: str) -> str:
    """A name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile("|".join(words.split()))


NUMBER_LIKE = re.compile(r"[-+−]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?", re.ASCII)
UNDETECTED = {"undetermined", "undetected", "undet.", "undet", "not detected", "no ct", "no cq"}

# These, down to SAMPLE_ANNOTATION, are matched against the whole key of a name.
GENE_HEADING = _any_of(
    r"""(ensembl|entrez|hgnc|mgi|ncbi|external)?gene(s|ids?|symbols?|names?)? idref symbol
    (probe|probeset|transcript|feature|target|tracking|protein|mirna|clone|detector|assay)s?(ids?|names?)?
    yorf uniqid
    (ensembl|entrez|hgnc|hugo|mgi|refseq|uniprot|unigene)(ids?|symbol)?"""
)
SAMPLE_HEADING = _any_of(
    r"(sample|patient|subject|donor|cell|cellline|array|specimen|animal|mouse)s?"
    r"(ids?|names?|no|number)? barcode geoaccession"
)
ANY_HEADING = _any_of(r"ids? names? index rownames gid x unnamed0 identifier")
FOLD_CHANGE = _any_of(r"(avg)?(log2?)?(fc|foldchanges?)\w* lfc logratio avgdiff")
P_VALUE = _any_of(
    r"(adj|raw)?[pq]val(ue)?s?(adj|adjusted|corrected)? padj fdr p(unc|corr|adjusted)"
)
GENE_ANNOTATION = _any_of(
    GENE_HEADING.pattern
    + r""" chr chrom chromosome(name)? seqnames? (gene|tx)?(start|end|stop)(position|bp)? strand
    position locus (gene|transcript|exon|eff|effective)?(length|width)(bp|kb)?
    (percent)?gc(content)?
    (gene)?(description|title|biotype) genetype desc annotation notes? comments? taxid gweight id
    (code)?class(name)? accession(no|number)? """
    + FOLD_CHANGE.pattern
    + " "
    + P_VALUE.pattern
)
# What is computed from the samples, and now and then is the name of one.
SUMMARY = _any_of(
    r"""basemean\w* aveexpr logcpm lfcse stat total sum sd stdev variance cv samplesabovethreshold
    (mean|average|avg|median)(\w*) \w+(mean|average|avg|median) (min|max)(count|imum)?"""
)
TWO_MEANINGS = _any_of(
    f"{SUMMARY.pattern} rin bmi age os stage dose time weight fc"
)  # genes or samples too
STATISTIC = _any_of("t b f z lr se df score pct[12] cluster rank")  # beside a p value
OF_A_TEST = _any_of(
    rf"""{STATISTIC.pattern} {P_VALUE.pattern} {FOLD_CHANGE.pattern} dof statistic estimate power
    effect(size)? bayesfactor bf10 cohens?d hedges(g)? std(err|error) (conf|ci)\w{{0,8}} lower upper
    n[12]? (mean)?diff(erence)? [tuwz](val(ue)?|stat(istic)?)"""
)
CLASS_NAMES = _any_of(r"""class(es)?(label)? labels? (sample)?group condition""")
LIKELY_CLASSES = _any_of(
    r"""diagnosis phenotype (tumou?r|cancer|molecular)?subtype (tumou?r|cancer)type
    treat(ment|edwith) disease(state|status)? genotype(variation)? \w+factor"""
)
# These are the class in some studies, and the donor or a side matter in others.
POSSIBLE_CLASSES = _any_of(
    r"""(sample|cell|pert)?type tissue(type)? status outcome response category target agent
    cluster leiden louvain seuratclusters"""
)
ANY_CLASS = _any_of(f"{CLASS_NAMES.pattern} {LIKELY_CLASSES.pattern} {POSSIBLE_CLASSES.pattern}")
# Groups of samples that are seldom the class, even where they are written as numbers.
OTHER_GROUPS = _any_of(
    r"(batch|plate|lane|flowcell|replicate|pair|site|cent(er|re)|cohort|individual)(id|no|number)? "
    r"(bcr)?patientbarcode sex gender strand(ed(ness)?)? library(layout|prep|type|selection) "
    r"(sample|assay)?qc\w* run(id)? instrument\w* platform\w* operator origident phase "
    + SAMPLE_HEADING.pattern
)
SAMPLE_ANNOTATION = _any_of(
    rf"""{ANY_CLASS.pattern} {OTHER_GROUPS.pattern} age(at\w+|in\w+|years?|months?|weeks?|days?)?
    (tumou?r)?(stage|grade|purity) time(point)? days? hours? weeks? dose (body)?weight height bmi
    rin (scan|run)?date (overall)?survival\w* (os|pfs|dfs|rfs)(time|status|event|months|days) event
    smoker smoking(status)? passage lib(rary)?size (size|norm)factors? depth eweight aid
    fu(time|stat) riskscore
    total(counts|reads)? sum mean average n(count|feature)rna ngenes percentmt
    nofeature ambiguous toolowaqual notaligned alignmentnotunique
    n(unmapped|multimapping|nofeature|ambiguous)"""
)
CT = _any_of("c[tqpт] crt c[tq](mean|value) meanc[tq]")
_DELTA_CT = _any_of("(delta|[dδ]){1,2}c[tqpт](mean|value)? mean(delta|[dδ]){1,2}c[tq]")
# Measures of expression, in order of preference.
_MEASURES = (
    "c[tqpт] crt",
    CT.pattern,
    _DELTA_CT.pattern,
    "npx lfq(intensity)?",
    "(avg|mean)?signal",
    "tpm",
    "(norm(ali[sz]ed)?)counts?",
    "(raw|read|expected|est)?counts? (num)?reads",
    "[fr]pkm cpm rpm",
    "(norm(ali[sz]ed)?)?(expr(ession)?|values?)",
    "intensity abundances? ibaq",
)
MEASURE = _any_of(" ".join(_MEASURES))
# What stands beside a measure, and says how sure it is.
COMPANION = _any_of(
    r"""detection(p(val(ue)?)?|score|call)? p(val(ue)?)? (abs)?call flags?
    (bead)?(stderr|stdev|sd|se|sem)
    (avg)?nbeads narrays (razorunique|unique)?peptides msmscount sequencecoverage coverage"""
)
WELL = _any_of("well(position|no|name|id)? pos(ition)? chamber(id)? address no tube")
WELL_NAME = re.compile(r"[A-P]?\d{1,4}(\.0)?(\t|$)")
QUALITY = _any_of("(sample)?qc(warning|status|flag)?")
DYE = _any_of("fluor(ophore)? reporter dye(name)? channel")
LEFT_OUT = _any_of("omit(ted)? excluded? outlier")
WELL_DETAIL = _any_of(
    WELL.pattern + r" rep(licate)? baseline\w* \w*threshold c[tq](sd|stddev) plate(id)? colou?r"
)
OF_A_RUN = re.compile(
    r"(?i)lane|run|file|fastq|read|pair|flowcell|ur[il]|md5|scan|date|label|batch|strand|library|instrument"
)
GENE_NAME = re.compile(
    r"ENS[A-Z]*[GT]\d{6,}.*|.+_at|ILMN_\d+|A_\d\d_P\d+|[NX][MR]_\d+.*|FBgn\d+|AT\dG\d{5}|cg\d{8}"
    r"|(\w{3}-)?(miR|let)-\d.*|(Hs|Mm|Rn)\d{8}_\w\w",
    re.IGNORECASE,
)
SAMPLE_NAME = re.compile(
    r"GSM\d+.*|[SED]RR\d+.*|TCGA[-.].+|GTEX[-.].+|.+\.(bam|cel)(\.gz)?|[ACGT]{12,}.*"
    r"|(sample|patient|subject|donor)[ _.-]?\d+",
    re.IGNORECASE,
)


def is_a(pattern: re.Pattern[str], name: str) -> bool:
    return pattern.fullmatch(key(name)) is not None


def kind_of_measure(name: str) -> str:
    name = name.replace("∆", "δ")  # the sign for an increment is no letter
    if key(name) == "npx":
        return "none"
    return "ct" if is_a(CT, name) else "delta_ct" if is_a(_DELTA_CT, name) else ""


def measure_rank(name: str) -> int:
    """Lower is preferred."""
    return next(
        (rank for rank, one in enumerate(_MEASURES) if is_a(_any_of(one), name)), len(_MEASURES)
    )


def is_heading(name: str) -> bool:
    """Whether this is what stands above a column of names."""
    headings = (GENE_HEADING, SAMPLE_HEADING, ANY_HEADING)
    return not name or any(is_a(pattern, name) for pattern in headings)
