"""Read one file with the reader for its format."""

from dataclasses import replace
from pathlib import Path

from ..core.threads import Progress, stage
from ..text.phrases import listed
from .formats import gct, geo, nanostring, olink, soft
from .formats.cell_ranger import read_mtx
from .formats.cls import is_cls
from .formats.excel import most_numbers, read_workbook
from .formats.hdf5 import read_hdf5
from .formats.one_sample import kind_of, one_measure, read_one_sample, with_header
from .formats.orange_tab import is_orange_tab, read_orange_tab
from .formats.plain import read_plain
from .formats.r_data import read_r
from .grid import Grid, split_lines
from .matrix import Matrix, Options
from .plates import long, rdml
from .plates.finding import find_long
from .samples.names import sample_of_file
from .signatures import is_signature
from .source import HDF5, TEXT, XLSX, XML, R, Source

A_SIGNATURE = (
    "This is a signature or a list of markers, with no samples. Load it in Class Predictors, "
    "which can call your samples by it."
)
# A format of rows and cells needs a test and a reader here. It then works in workbooks too.
_FORMATS = (
    (gct.is_gct, gct.read_gct),
    (gct.is_res, gct.read_res),
    (soft.is_soft, soft.read_soft),
    (geo.is_geo, geo.read_geo),
    (nanostring.is_rcc, nanostring.read_rcc),
    (nanostring.is_collected, nanostring.read_collected),
    (olink.is_olink, olink.read_olink),
)


def read_file(path: Path, options: Options, progress: Progress) -> Matrix:
    source, options = (
        Source.of(path, stage(progress, 0, 0.2)),
        replace(options, name=sample_of_file(path)),
    )
    progress = stage(progress, 0.2, 1)
    if source.kind == HDF5:
        return read_hdf5(source, options)
    if source.kind == R:
        return read_r(source, options, lambda grid: _read_grid(grid, options, progress))
    if source.kind == XML or (source.kind == XLSX and rdml.packed_xml(source)):
        return _read_grid(rdml.read_rdml(source), options, progress)
    return (_read_text if source.kind == TEXT else _read_worksheet)(source, options, progress)


def _read_text(source: Source, options: Options, progress: Progress) -> Matrix:
    with source.open() as file:
        if file.read(14) == b"%%MatrixMarket":
            return read_mtx(source)
    if (kind := kind_of(source)) and (matrix := read_one_sample(source, kind, options)):
        return matrix
    lines = source.lines()
    if is_cls(lines):
        raise ValueError("This is a CLS file. Open it as the file of classes instead.")
    grid = split_lines(lines, stage(progress, 0, 0.1))
    del lines
    if is_orange_tab(grid):
        return read_orange_tab(source)
    return _read_grid(grid, options, stage(progress, 0.1, 1))


def _read_worksheet(source: Source, options: Options, progress: Progress) -> Matrix:
    grid, pick = read_workbook(source, options.part, most_numbers, stage(progress, 0, 0.9))
    matrix = _read_grid(grid, options, stage(progress, 0.9, 1))
    matrix.part = pick
    is_plate = matrix.format == long.FORMAT and "Results" in pick.taken
    if options.part is None and not is_plate and (others := pick.offered[1:]):
        matrix.remarks.warnings.insert(
            0, f"The worksheet '{pick.taken}' was read, and not {listed(others)}. Check that."
        )
    return matrix


def _read_grid(grid: Grid, options: Options, progress: Progress) -> Matrix:
    for fits, read in _FORMATS:
        if fits(grid):
            return read(grid, options, progress)
    grid, kind = with_header(grid)
    if kind:
        matrix = read_plain(grid, Options(genes_in_rows=True, name=options.name), progress)
        return one_measure(matrix, kind, options.name, options.measure)
    if table := find_long(grid):
        return long.read_long(table, options, progress)
    if is_signature(grid, options.name):
        raise ValueError(A_SIGNATURE)
    return read_plain(grid, options, progress)
