"""Read one file with the reader for its format."""

from pathlib import Path

from ..core.threads import Progress, stage
from ..text.phrases import listed
from .formats.cell_ranger import read_mtx
from .formats.cls import is_cls
from .formats.excel import most_numbers, read_workbook
from .formats.gct import is_gct, is_res, read_gct, read_res
from .formats.geo import is_geo, read_geo
from .formats.hdf5 import read_hdf5
from .formats.long import find_long, read_long
from .formats.one_sample import kind_of, one_measure, read_one_sample, with_header
from .formats.orange_tab import is_orange_tab, read_orange_tab
from .formats.plain import read_plain
from .formats.soft import is_soft, read_soft
from .grid import Grid, split_lines
from .matrix import Matrix, Options
from .samples.names import sample_of_file
from .source import HDF5, TEXT, Source


def read_file(path: Path, options: Options, progress: Progress) -> Matrix:
    source = Source.of(path, stage(progress, 0, 0.2))
    if source.kind == HDF5:
        return read_hdf5(source, options)
    if source.kind != TEXT:
        return _read_worksheet(source, options, stage(progress, 0.2, 1))
    with source.open() as file:
        if file.read(14) == b"%%MatrixMarket":
            return read_mtx(source)
    if (kind := kind_of(source)) and (matrix := read_one_sample(source, kind, options)):
        return matrix
    lines = source.lines()
    if is_cls(lines):
        raise ValueError("This is a CLS file. Open it as the file of classes instead.")
    grid = split_lines(lines, stage(progress, 0.2, 0.3))
    del lines
    if is_orange_tab(grid):
        return read_orange_tab(source)
    return _read_grid(grid, path, options, stage(progress, 0.3, 1))


def _read_worksheet(source: Source, options: Options, progress: Progress) -> Matrix:
    grid, pick = read_workbook(source, options.part, most_numbers, stage(progress, 0, 0.9))
    matrix = _read_grid(grid, source.path, options, stage(progress, 0.9, 1))
    matrix.part = pick
    if options.part is None and (others := pick.offered[1:]):
        matrix.remarks.warnings.insert(
            0,
            f"The worksheet '{pick.taken}' was read, and not {listed(others)}. Check that.",
        )
    return matrix


def _read_grid(grid: Grid, path: Path, options: Options, progress: Progress) -> Matrix:
    if is_gct(grid):
        return read_gct(grid, progress)
    if is_res(grid):
        return read_res(grid, progress)
    if is_soft(grid):
        return read_soft(grid, options, progress)
    if is_geo(grid):
        return read_geo(grid, progress)
    grid, kind = with_header(grid)
    if kind:
        matrix = read_plain(grid, Options(genes_in_rows=True), sample_of_file(path), progress)
        return one_measure(matrix, kind, sample_of_file(path), options.measure)
    if place := find_long(grid):
        return read_long(grid, place, options, progress)
    return read_plain(grid, options, sample_of_file(path), progress)
