"""Build the table of gene names: python -m scripts.gene_catalogue FOLDER

FOLDER holds the R packages org.Hs.eg.db, HGNChelper and babelgene as they are installed, at any
depth. Debian has the first (r-bioc-org.hs.eg.db) and conda-forge the others (r-hgnchelper,
r-babelgene). R itself is not needed, but the Python package rdata is.
"""

import lzma
import re
import sqlite3
import sys
import zipfile
import zlib
from collections import defaultdict
from pathlib import Path

import rdata

from orangecontrib.gaussian_kernels.core.genes.catalogue import FILE
from orangecontrib.gaussian_kernels.core.genes.spelling import DATE

MOUSE = 10090
FEWEST_SOURCES = 3  # of babelgene's databases that agree on an ortholog, as in its own default


def r_table(folder, package, name):
    """A data frame from a package's lazy-load database."""
    store = next(folder.rglob(f"{package}/*/*data.rdb"))
    start, length = rdata.read_rds(store.with_suffix(".rdx"))["variables"][name]
    packed = store.read_bytes()[start + 4 : start + length]
    if packed[:1] == b"Z":
        raw = lzma.decompress(packed[1:], lzma.FORMAT_RAW, filters=[{"id": lzma.FILTER_LZMA2}])
    else:
        raw = zlib.decompress(packed)
    return rdata.conversion.convert(rdata.parser.parse_data(raw, extension=".rds"))


def grouped(pairs):
    groups = defaultdict(set)
    for key, value in pairs:
        if isinstance(key, str) and isinstance(value, str):
            groups[key].add(value)
    return groups


def only(values):
    return next(iter(values)) if len(values) == 1 else None


def give(genes, field, *sources):
    """Each name goes to its gene, if the first source that knows it names just one."""
    known = {symbol.upper() for symbol in genes}
    for pairs in sources:
        found = grouped((name.upper(), symbol) for name, symbol in pairs if isinstance(name, str))
        spelled = {name.upper(): name for name, _ in pairs if isinstance(name, str)}
        for name, symbols in sorted(found.items()):
            is_word = re.fullmatch(r"[A-Z0-9][\w.@-]+", name) and re.search("[A-Z]", name)
            if (
                name not in known
                and only(symbols) in genes
                and is_word
                and not DATE.fullmatch(name)
            ):
                genes[only(symbols)].setdefault(field, []).append(spelled[name])
        known |= set(found)


def human(folder, orthologs):
    query = sqlite3.connect(next(folder.rglob("org.Hs.eg.sqlite"))).execute
    renamings = r_table(folder, "HGNChelper", "hgnc.table").dropna(subset="Approved.Symbol")
    renamed = list(zip(renamings["Symbol"], renamings["Approved.Symbol"], strict=True))
    approved, later = {new for _, new in renamed if " " not in new}, grouped(renamed)
    # NCBI has symbols of its own for mitochondrial genes; babelgene has HGNC's.
    by_hgnc = {
        str(int(i)): s for i, s in orthologs[["human_entrez", "human_symbol"]].dropna().values
    }
    rows = query(
        "select _id, gene_id, symbol, gene_name from genes join gene_info using (_id) "
        "join genetype using (_id) where gene_type != 'biological-region' order by gene_id + 0"
    ).fetchall()
    genes, symbol_of = {}, {}
    for row, entrez, old, description in sorted(rows, key=lambda r: r[2] not in approved):
        symbol = old if old in approved else by_hgnc.get(entrez, old)
        successor = only(later.get(symbol, ()))
        if symbol not in approved and successor in approved and successor not in genes:
            symbol = successor
        if symbol not in genes:
            genes[symbol], symbol_of[row] = (
                {"entrez": [entrez], "description": [description]},
                symbol,
            )
    genes |= {symbol: {} for symbol in sorted(approved) if symbol not in genes}

    def pairs(sql):
        return [(name, symbol_of[row]) for row, name in query(sql) if row in symbol_of]

    give(genes, "alias", renamed, pairs("select _id, alias_symbol from alias"))
    give(genes, "ensembl", *(pairs(f"select * from {t}") for t in ("ncbi2ensembl", "ensembl")))
    give(
        genes, "refseq", pairs("select * from refseq where substr(accession, 1, 2) in ('NM', 'NR')")
    )
    return genes


def mouse(folder, orthologs, human_genes):
    renamings = r_table(folder, "HGNChelper", "mouse.table").dropna()
    renamed = list(zip(renamings["Symbol"], renamings["Approved.Symbol"], strict=True))
    approved, later = {new for _, new in renamed}, grouped(renamed)
    current = {
        gene["entrez"][0]: symbol for symbol, gene in human_genes.items() if "entrez" in gene
    }
    genes, support, ensembl = {}, {}, []
    for row in orthologs[orthologs["taxon_id"] == MOUSE].dropna(subset="symbol").itertuples():
        symbol = (
            row.symbol if row.symbol in approved else only(later.get(row.symbol, ())) or row.symbol
        )
        genes.setdefault(symbol, {})
        if re.fullmatch(r"\d+(\.0)?", str(row.entrez)):
            genes[symbol]["entrez"] = [str(int(row.entrez))]
        ensembl.append((row.ensembl, symbol))
        if row.support_n >= FEWEST_SOURCES and re.fullmatch(r"\d+(\.0)?", str(row.human_entrez)):
            support[symbol, current.get(str(int(row.human_entrez)))] = row.support_n
    # A pair counts only if each is the other's single best match.
    rivals = defaultdict(list)
    for pair, sources in support.items():
        for side in enumerate(pair):
            rivals[side].append(sources)
    for pair, sources in support.items():
        if pair[1] and all(
            sum(n >= sources for n in rivals[side]) == 1 for side in enumerate(pair)
        ):
            genes[pair[0]]["ortholog"] = [pair[1]]
    # The list of approved symbols also holds half a million markers that are no genes.
    folded = {symbol.upper() for symbol in approved}
    give(genes, "alias", [(old, new) for old, new in renamed if old.upper() not in folded])
    give(genes, "ensembl", ensembl)
    return genes


def main(folder):
    orthologs = r_table(Path(folder), "babelgene", "orthologs_df")
    tables = {"human": human(Path(folder), orthologs)}
    tables["mouse"] = mouse(Path(folder), orthologs, tables["human"])
    with zipfile.ZipFile(FILE, "w") as file:
        for organism, genes in tables.items():
            symbols = sorted(genes)
            columns = {"symbol": symbols} | {
                field: [" ".join(genes[symbol].get(field, ())) for symbol in symbols]
                for field in ("entrez", "ensembl", "refseq", "alias", "description", "ortholog")
            }
            for field, lines in columns.items():
                # An entry made from its name alone has a fixed date, so builds are equal.
                entry = zipfile.ZipInfo(f"{organism}/{field}.txt")
                file.writestr(entry, "\n".join(lines), zipfile.ZIP_DEFLATED, 9)


if __name__ == "__main__":
    main(sys.argv[1])
