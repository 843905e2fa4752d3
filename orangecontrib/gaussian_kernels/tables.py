"""Orange's tables, to and from the core."""

from dataclasses import asdict

from Orange.data import Table

from .core import Treatment

# Key in Table.attributes: the treatment that the table's values have already had.
TREATED = "Gaussian Kernels treatment"
# Key in a gene's attributes: its name in the file, where the variable had to be renamed.
ORIGINAL_NAME = "Original name"


def treated_table(data: Table, treatment: Treatment) -> Table:
    """The table with its values treated, marked so that no widget treats them again."""
    return Table.from_numpy(
        data.domain,
        treatment.apply(data.X),
        data.Y,
        data.metas,
        attributes={**data.attributes, TREATED: asdict(treatment)},
        ids=data.ids,
    )
