"""The method, free of Orange and Qt."""

from .treatment import Treatment, recognise

__all__ = ["Treatment", "recognise"]
