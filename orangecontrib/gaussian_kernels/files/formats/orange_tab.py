"""Orange's own .tab, whose second and third lines give each column's type and role."""

from Orange.data import Table
from Orange.data.io import TabReader

from ...tables.reading import annotation_variables, gene_columns, sample_names, texts
from ..grid import Grid
from ..matrix import Matrix, annotate
from ..source import Source

_TYPES = {"continuous", "c", "discrete", "d", "string", "s", "time", "t"}


def is_orange_tab(grid: Grid) -> bool:
    cells = grid.cells(1) if len(grid) > 2 else []
    return "continuous" in cells or (len(cells) > 1 and set(cells) <= _TYPES and "c" in cells)


def read_orange_tab(source: Source) -> Matrix:
    try:
        data: Table = TabReader.data_table(line.split("\t") for line in source.lines())
    except Exception as error:  # Orange passes on whatever its parsers raise
        raise ValueError(f"Orange cannot read this .tab file: {error}") from error
    X, genes = gene_columns(data)
    matrix = Matrix(
        "Orange table", X.astype(float), sample_names(data).tolist(), [g.name for g in genes]
    )
    naming = next((v for v in data.domain.metas if v.is_string), None)
    for variable in annotation_variables(data):
        if variable is not naming:
            annotate(matrix.sample_annotations, variable.name, texts(data, variable).tolist())
    for heading in dict.fromkeys(key for gene in genes for key in gene.attributes):
        annotate(
            matrix.gene_annotations, heading, (str(g.attributes.get(heading, "")) for g in genes)
        )
    matrix.genes_in_rows = False
    matrix.class_name = data.domain.class_var.name if data.domain.has_discrete_class else None
    return matrix
