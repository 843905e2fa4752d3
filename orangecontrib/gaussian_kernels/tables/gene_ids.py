"""Give tables the symbols, Entrez ids and organism that Orange's Bioinformatics add-on expects."""

from collections.abc import Sequence
from typing import Any

from Orange.data import Variable

from ..core.genes.catalogue import TAXONOMY
from ..core.genes.identify import ALIAS, Identity, described, identify, organism_of
from ..core.genes.spelling import ENTREZ, SYMBOL


def hints(identities: Sequence[Identity], genes_in_columns: bool) -> dict[str, Any]:
    """For Table.attributes; none where the organism is not known."""
    if (organism := organism_of(identities)) is None:
        return {}
    place = "gene_id_attribute" if genes_in_columns else "gene_id_column"
    return {
        "taxonomy_id": TAXONOMY[organism],
        "gene_as_attribute_name": genes_in_columns,
        place: ENTREZ,
    }


def describe(genes: Sequence[Variable]) -> dict[str, Any]:
    """Add what the catalogue knows to the attributes of these variables. Returns their `hints`."""
    identities = identify([gene.name for gene in genes], [gene.attributes for gene in genes])
    if found := hints(identities, genes_in_columns=True):
        for gene, identity in zip(genes, identities, strict=True):
            gene.attributes = additions(identity) | gene.attributes
    return found


def additions(identity: Identity) -> dict[str, str]:
    """Where the data give a symbol, or an earlier one, their spelling stands."""
    known = described(identity)
    return {
        key: text
        for key, text in known.items()
        if key != SYMBOL or identity.kind not in ("symbol", ALIAS)
    }
