"""What Gaussian Kernels and Panel Size share: any number of tables, and their studies."""

from collections.abc import Callable
from typing import Any

from Orange.data import Table
from Orange.widgets.settings import Setting
from Orange.widgets.widget import MultiInput

from ...core.threads import Progress
from ...joining import joined_samples, joined_table
from ...tables import Design, groupings
from .controls import Choice
from .tasks import WorkingWidget


class TrainingWidget(WorkingWidget, openclass=True):  # type: ignore[call-arg]
    class Inputs:
        data = MultiInput("Data", Table, filter_none=True, default=True)

    # Annotations, as in `Design`.
    studies: str | None = Setting(None, schema_only=True)
    group: str | None = Setting(None, schema_only=True)

    def __init__(self, changed: Callable[[], None]) -> None:
        super().__init__()
        self.tables: list[Table] = []
        self.data: Table | None = None  # the one table, or the annotations of several
        self.tables_changed = False
        self.study_choice = Choice(self, "studies", {}, changed)
        self.study_choice.setToolTip("Each study is put on a common scale by its known classes")
        self.group_choice = Choice(self, "group", {}, changed)
        self.group_choice.setToolTip(
            "Samples of one patient or batch are never on both sides of a test"
        )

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
