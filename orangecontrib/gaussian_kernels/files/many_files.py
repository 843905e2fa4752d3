"""A folder, or several files, with a file for each sample, plate or run."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..core.threads import Progress, no_progress, thread_map
from ..text.phrases import counted, listed
from . import limits
from .errors import explained
from .formats.cell_ranger import MATRIX_FILE
from .joining import SEVERAL_SAMPLES, side_by_side, stacked_cells, united_plates
from .matrix import Matrix, Options, Pick, Remarks
from .one_file import read_file
from .samples.names import sample_names_of
from .vocabulary import kind_of_measure

MAX_FILES = 20_000
_DEPTH = 4
# The endings of quantifiers' files, in order of preference.
_KNOWN = (
    *("quant.genes.sf", "quant.sf", ".sf", "abundance.tsv", ".genes.results", ".isoforms.results"),
    *("readspergene.out.tab", "star_gene_counts.tsv", ".rcc", ".counts", ".count", ".htseq"),
)
_TABLES = (".rdml", ".tsv", ".txt", ".tab", ".csv", ".xlsx", ".xls")
_OF_CELL_RANGER = re.compile(r".*(barcodes|features|genes)\.tsv(\.gz)?")
_ALL = "all samples"
_NO_SAMPLE = re.compile(
    r"manifest|readme|annotations|.*(sample.?sheet|metadata)|samples\.|.*layout|~\$", re.I
)


def read_folder(folder: Path, options: Options, progress: Progress) -> Matrix:
    if any((folder / name).exists() for name in (".zgroup", "zarr.json")):
        raise ValueError("This is a Zarr store, which cannot be read. Save it with write_h5ad.")
    paths = [path for path in _files_in(folder) if path != options.sheet]
    if matrices := [path for path in paths if MATRIX_FILE.fullmatch(path.name)]:
        # Cell Ranger writes all droplets too, beside those that hold a cell.
        names = [path.relative_to(folder).as_posix() for path in matrices]
        cells = [name for name in names if "filtered" in name] or names
        offered = dict.fromkeys([*[_ALL] * (len(cells) > 1), *cells, *names])
        pick = Pick.of(list(offered), options.part, "matrix")
        if pick.taken == _ALL:
            matrix = read_files([folder / name for name in cells], Options(), progress)
        else:
            matrix = read_file(folder / pick.taken, Options(), progress)
    else:
        kinds = _by_kind(paths)
        pick = Pick.of(list(kinds), options.part, "kind of file")
        matrix = read_files(kinds[pick.taken], replace(options, part=None), progress)
    matrix.part = pick
    return matrix


def read_files(paths: Sequence[Path], options: Options, progress: Progress) -> Matrix:
    limits.check(len(paths), MAX_FILES, "files")
    if any(MATRIX_FILE.fullmatch(path.name) for path in paths):
        paths = [path for path in paths if not _OF_CELL_RANGER.fullmatch(path.name)]
    usual_genes: dict[int, list[str]] = {}

    def read(path: Path) -> Matrix:
        with explained(path, f"{path.parent.name}/{path.name}"):
            matrix = read_file(path, options, no_progress)
        # One list of genes for all, or each file's names would take more memory than its values.
        if usual_genes.setdefault(len(matrix.genes), matrix.genes) == matrix.genes:
            matrix.genes = usual_genes[len(matrix.genes)]
        return matrix

    parts, names = thread_map(read, paths, progress), sample_names_of(paths)
    if len(parts) == 1 and parts[0].values.shape[0] > 1:
        return parts[0]
    kinds = [
        (part.format, kind_of_measure(part.measure.taken) or part.measure.taken, _is_one(part))
        for part in parts
    ]
    usual = Counter(kinds).most_common(1)[0][0]
    if odd := [path.name for path, kind in zip(paths, kinds, strict=True) if kind != usual]:
        raise ValueError(f"These are of another kind than the rest: {listed(odd)}. Leave them out.")
    if usual[0] == "Cell Ranger":
        return stacked_cells(parts, names)
    if usual[0] in SEVERAL_SAMPLES:
        return united_plates(parts, names)
    if not usual[2]:
        raise ValueError("These files hold several samples each. Open each in a widget of its own.")
    remarks = Remarks([f"{counted(len(paths), 'file')} of one sample each were joined."])
    remarks.warnings += dict.fromkeys(
        warning for part in parts for warning in part.remarks.warnings
    )
    genes, values = side_by_side([(part.genes, part.values) for part in parts], names, remarks)
    like = next((part for part in parts if part.genes == genes), None)
    files = {"File": [path.name for path in paths], "Folder": [path.parent.name for path in paths]}
    files = {
        key: texts
        for key, texts in files.items()
        if len(set(texts)) == len(paths) and texts != names
    }
    annotations = like.gene_annotations if like else {}
    return Matrix(
        usual[0],
        values,
        names,
        genes,
        files,
        annotations,
        remarks,
        measure=parts[0].measure,
        kind=parts[0].kind,
    )


def _is_one(part: Matrix) -> bool:
    return len(part.samples) == 1 and part.format not in SEVERAL_SAMPLES


def _files_in(folder: Path) -> list[Path]:
    found: list[Path] = []
    for depth in range(_DEPTH):
        for path in folder.glob("*/" * depth + "*"):
            found.append(path)
            limits.check(len(found), 20 * MAX_FILES, "files")
    # Macs leave hidden files on sticks and in archives.
    hidden = (any(part[0] == "." for part in path.relative_to(folder).parts) for path in found)
    return sorted(
        p for p, is_hidden in zip(found, hidden, strict=True) if p.is_file() and not is_hidden
    )


def _by_kind(paths: list[Path]) -> dict[str, list[Path]]:
    kinds = defaultdict(list)
    for path in paths:
        name = path.name.lower().removesuffix(".gz")
        ending = next((end for end in (*_KNOWN, *_TABLES) if name.endswith(end)), None)
        if ending and not _NO_SAMPLE.match(name):
            kinds[ending].append(path)
    if not kinds:
        raise ValueError(
            "The folder has no output of Salmon, kallisto, RSEM, STAR, HTSeq, NanoString or Cell "
            "Ranger, and no tables. Choose the folder that holds those."
        )
    order = sorted(
        kinds,
        key=lambda end: (_KNOWN.index(end) if end in _KNOWN else len(_KNOWN), -len(kinds[end])),
    )
    return {f"*{end}": kinds[end] for end in order}
