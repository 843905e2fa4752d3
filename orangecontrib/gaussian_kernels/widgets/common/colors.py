"""Class colours, and the few colours that carry a meaning."""

from collections.abc import Sequence

from AnyQt.QtCore import Qt
from AnyQt.QtGui import QColor, QIcon, QPainter, QPixmap
from Orange.widgets.utils.colorpalettes import LimitedDiscretePalette

from ...core import Predictor

# Each is legible on a light and on a dark background.
PINK, GREEN, RED, BLUE, GREY = "#f0509b", "#2e9e55", "#e0483c", "#3b8fcc", "#8c8c8c"


def filled(colors: Sequence[str]) -> list[str]:
    """Orange's default colours where a script gave none."""
    if all(colors):
        return list(colors)
    # Orange's palette for many classes has some that vanish on a dark background.
    hues = (color.getHslF()[:3] for color in LimitedDiscretePalette(len(colors)).qcolors)
    defaults = [QColor.fromHslF(h, s, max(lightness, 0.4)) for h, s, lightness in hues]
    return [color or default.name() for color, default in zip(colors, defaults, strict=False)]


def color_of(predictor: Predictor) -> str:
    return filled(predictor.training.colors)[predictor.code]


def shade(color: str, strength: float) -> QColor:
    """See-through, so that text on it stays legible in either theme."""
    shaded = QColor(color)
    shaded.setAlphaF(0.6 * min(max(float(strength), 0), 1))
    return shaded


def swatch(color: str) -> QIcon:
    pixmap = QPixmap(24, 24)
    pixmap.fill(Qt.transparent)
    painter = QPainter(pixmap)
    painter.setRenderHint(QPainter.Antialiasing)
    painter.setPen(Qt.NoPen)
    painter.setBrush(QColor(color))
    painter.drawEllipse(4, 4, 16, 16)
    painter.end()
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Selected)
    return icon
