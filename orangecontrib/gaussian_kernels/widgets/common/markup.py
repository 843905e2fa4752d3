"""Users' text stays text wherever Qt would read HTML."""

from collections.abc import Iterable
from html import escape


def as_message(text: str) -> str:
    """The status bar shows a message as text but the canvas as HTML; a look-alike suits both."""
    return text.replace("<", "＜")


def as_tip(text: str) -> str:
    return f"<p style='white-space: pre-wrap'>{escape(text)}</p>" if text else ""


def paragraphs(lines: Iterable[str]) -> str:
    """The first line is the headline."""
    texts = [escape(line) for line in lines]
    texts[:1] = [f"<b>{text}</b>" for text in texts[:1]]
    return "".join(f"<div style='margin-bottom: 2px'>{text}</div>" for text in texts)
