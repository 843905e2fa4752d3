"""A published signature: a table of genes, with the class that each one marks."""

from Orange.data import Table

from ..core import Study
from ..core.data.classes import Label, class_key
from ..text.phrases import listed
from .reading import name_columns


def signature_of(table: Table, study: Study) -> tuple[dict[Label, list[str]], list[str]]:
    """Each class's genes, and the table's classes that the study lacks.

    The table has a column of genes and one of classes, or a column of genes for each class.
    """
    labels = {class_key(label): label for label in study.classes.labels}
    columns = name_columns(table)

    def classes_in(title: str) -> int:
        return sum(class_key(cell) in labels for cell in columns[title])

    def genes_in(title: str) -> int:
        return sum(bool(match.columns) for match in study.genes.find(list({*columns[title]})))

    classes = max(columns, key=classes_in, default="")
    if len(columns) > 1 and classes_in(classes):
        genes = max((title for title in columns if title != classes), key=genes_in)
        pairs = list(zip(columns[classes], columns[genes], strict=True))
    elif any(class_key(title) in labels for title in columns):
        pairs = [(title, gene) for title, cells in columns.items() for gene in cells]
    else:
        raise ValueError(
            f"The signature names none of the classes {listed(study.classes.labels)}. It needs a "
            "column of genes and one of classes, or a column of genes under each class's name."
        )
    lists: dict[Label, list[str]] = {}
    for written, gene in pairs:
        if gene.strip() and class_key(written) in labels:
            lists.setdefault(labels[class_key(written)], []).append(gene.strip())
    unknown = (written for written, _ in pairs if written and class_key(written) not in labels)
    return lists, list(dict.fromkeys(unknown))
