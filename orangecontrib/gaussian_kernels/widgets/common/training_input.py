"""What Gaussian Kernels and Panel Size share: any number of tables, and their studies."""

import uuid
from collections.abc import Callable, Mapping
from typing import Any
from weakref import WeakSet

from Orange.data import Table
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Msg, MultiInput
from orangecanvas.scheme.signalmanager import SignalManager

from ...core import Predictor, Trainer
from ...core.data.classes import MIN_CLASS_SIZE, RELIABLE_CLASS_SIZE
from ...core.threads import Progress
from ...tables.joining import joined_samples, joined_table
from ...tables.reading import Design, groupings
from .controls import Choice
from .offer import SHARED, Offer
from .tasks import WorkingWidget

_alive: WeakSet["TrainingWidget"] = WeakSet()


class TrainingWidget(WorkingWidget, openclass=True):  # type: ignore[call-arg]
    class Inputs:
        data = MultiInput("Data", Table, filter_none=True, default=True)

    class Warning(WorkingWidget.Warning):
        logged_again = Msg("The values look logged already, but are logged again as you chose.")
        joined_parts = Msg(
            "The table joins {} parts on different scales, so each is taken as a study. To name "
            "them, link each table by itself or choose their column under Studies."
        )
        too_small = Msg(f"Left out, with fewer than {MIN_CLASS_SIZE} samples: {{}}.")
        unlabelled = Msg("Left out, by you, or for no class or failed reference genes: {}.")
        unreliable = Msg(f"Unreliable, with fewer than {RELIABLE_CLASS_SIZE} samples: {{}}.")
        redundant = Msg("Not controlled for, since it adds nothing to the other covariates: {}.")

    # Lets edits downstream find their predictors; see `Shelf`.
    origin: str = Setting("", schema_only=True)
    # Annotations, as in `Design`.
    studies: str | None = Setting(None, schema_only=True)
    group: str | None = Setting(None, schema_only=True)

    def __init__(self, changed: Callable[[], None]) -> None:
        super().__init__()
        self._claim_origin()
        self._sender = object()
        self.tables: list[Table] = []
        self.data: Table | None = None  # the one table, or the annotations of several
        self.tables_changed = False
        self.study_choice = Choice(self, "studies", {}, changed)
        self.study_choice.setToolTip("Each study is put on a common scale by its known classes")
        self.group_choice = Choice(self, "group", {}, changed)
        self.group_choice.setToolTip(
            "Samples of one patient or batch are never on both sides of a test"
        )

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int | None) -> None:
        if (version or 1) < 2:
            settings["group"] = settings.get("group") or None
            # Copies then shared an origin, and their edits are stored under it.
            if settings.get("origin"):
                settings["origin"] += f"{SHARED}{uuid.uuid4().hex}"

    def _claim_origin(self) -> None:
        """A pasted copy comes with the origin of a widget that is on the same canvas."""
        canvas = self.signalManager
        others = [widget for widget in _alive if widget.signalManager is canvas]
        is_copy = isinstance(canvas, SignalManager) and self.origin in (w.origin for w in others)
        if is_copy or not self.origin:
            self.origin = uuid.uuid4().hex
        _alive.add(self)

    def offer(self, by_key: Mapping[str, Predictor], trainer: Trainer | None) -> Offer:
        return Offer(self.origin, self._sender, by_key, trainer)

    def onDeleteWidget(self) -> None:
        _alive.discard(self)
        super().onDeleteWidget()

    @Inputs.data
    def set_data(self, index: int, data: Table) -> None:
        self.tables[index], self.tables_changed = data, True

    @Inputs.data.insert
    def insert_data(self, index: int, data: Table) -> None:
        self.tables.insert(index, data)
        self.tables_changed = True

    @Inputs.data.remove
    def remove_data(self, index: int) -> None:
        del self.tables[index]
        self.tables_changed = True

    def describe_samples(self, class_name: str | None) -> None:
        """Offer what these data have. A setting for what they lack is kept for other data."""
        self.tables_changed, several = False, len(self.tables) > 1
        data = joined_samples(self.tables, class_name) if several else next(iter(self.tables), None)
        self.data = data
        target = class_name or (data is not None and getattr(data.domain.class_var, "name", ""))
        groups = groupings(data, but=target)
        self.study_choice.offer(
            {None: "One for each table"}
            if several
            else {None: "Recognise", "": "All one", **groups}
        )
        self.study_choice.setEnabled(not several)
        self.group_choice.offer({None: "Recognise", "": "Nothing", **groups})
        for choice in (self.study_choice, self.group_choice):
            choice.setCurrentIndex(max(choice.currentIndex(), 0))

    def sample_settings(self) -> dict[str, Any]:
        return {"studies": self.study_choice.key, "patients": self.group_choice.key}


def one_table(tables: list[Table], design: Design, progress: Progress) -> Table:
    if len(tables) == 1:
        return tables[0]
    return joined_table(tables, design.class_name, design.values, progress)
