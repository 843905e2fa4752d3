"""Why the selected samples got their calls."""

import numpy as np
from AnyQt.QtWidgets import QPushButton, QStackedWidget, QTabBar, QVBoxLayout, QWidget

from ...text.phrases import shorten
from ..common.chart import CurveChart
from ..common.controls import note, row
from .calls import Calls
from .votes import VotesView
from .why import WhyView
from .wording import verdict

MOST_PANELS = 50


class SamplePanels(QWidget):
    """A tab for each selected sample. Only the view in sight is filled."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: Calls | None = None
        self.samples = np.arange(0)
        self.tabs = QTabBar(expanding=False, drawBase=False, autoHide=True)
        self.tabs.currentChanged.connect(lambda: self._show_sample())
        self.verdict, self.why, self.votes, self.views = (
            note(),
            WhyView(),
            VotesView(),
            QStackedWidget(),
        )
        self.views.addWidget(self.why)
        self.views.addWidget(self.votes)
        self.votes_button = QPushButton("Show Votes", autoDefault=False, checkable=True)
        self.votes_button.setToolTip("The original method's view, in which each gene has one vote")
        self.votes_button.toggled.connect(lambda: self._show_sample())
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 4, 0, 0)
        layout.addWidget(self.tabs)
        layout.addWidget(row(self.verdict, self.votes_button, stretch=0))
        layout.addWidget(self.views, 1)

    def show_samples(self, calls: Calls | None, samples: np.ndarray) -> None:
        self.calls, self.samples = calls, samples[:MOST_PANELS]
        self.tabs.blockSignals(True)
        while self.tabs.count():
            self.tabs.removeTab(0)
        for name in calls.names[self.samples] if calls else []:
            self.tabs.addTab(shorten(str(name), 28).replace("&", "&&"))
        self.tabs.blockSignals(False)
        self._show_sample()

    @property
    def sample(self) -> int:
        return int(self.samples[self.tabs.currentIndex()])

    @property
    def chart(self) -> CurveChart:
        return self.views.currentWidget().chart

    def _show_sample(self) -> None:
        calls = self.calls if len(self.samples) else None
        weighted = calls is None or calls.result.election == "weighted"
        voted = calls is not None and calls.result.has_votes
        view = self.votes if not weighted or (voted and self.votes_button.isChecked()) else self.why
        self.votes_button.setVisible(weighted and voted)
        self.views.setCurrentWidget(view)
        for one in (self.why, self.votes):
            one.show_sample(calls if one is view else None, self.sample if calls else 0)
        text = "Select a sample to see the reason for its call." if self.calls else ""
        if calls:
            text = f"{shorten(str(calls.names[self.sample]))}: {verdict(calls, self.sample)}"
            text += " The votes below did not decide." if weighted and view is self.votes else ""
        self.verdict.setText(text)
