"""One panel's look at new data: values aligned, evidence weighed, signs of doubt measured."""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np

from ..threads import Progress, no_progress, thread_map
from .align import Align, Alignment, Placed
from .conversions import Stated
from .counting import Counter
from .likeness import Likeness
from .repeats import Recogniser
from .shared_genes import SharedGenes
from .weighing import Weighing

_CHUNK_VALUES = 1_000_000
_LOWESS_CHUNK = 10  # samples; each takes long enough to report progress


@dataclass(frozen=True, eq=False)
class Returns:
    """Every array has a row for each sample."""

    results: np.ndarray  # x training classes, as log odds
    clarity: np.ndarray  # log odds for a unit of evidence; vague panels have few
    cast: np.ndarray  # x predictors: genes with a value
    likeness: np.ndarray  # to the class with the highest result
    moved: np.ndarray  # was not used as it came
    lost: np.ndarray  # is flat, or off the scale with no cohort to say that this is usual
    failed: np.ndarray
    foreign: np.ndarray
    off_scale: np.ndarray
    seen: np.ndarray  # is one of the training samples


class Poll:
    def __init__(
        self,
        shared: SharedGenes,
        align: Align,
        stated: Stated,
        progress: Progress = no_progress,
    ) -> None:
        self.panel, self.shared = shared.panel, shared
        self.alignment = Alignment(shared, align, stated)
        self.weighing = Weighing(self.alignment, np.arange(len(shared.in_panel)))
        self._likeness, self._recognise = Likeness(self.alignment), Recogniser(shared)
        self._last = -1, np.zeros(0)
        parts = self._in_chunks(self._count, progress)
        self.returns = Returns(
            *(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Returns))
        )

    def given(self, rows: np.ndarray) -> np.ndarray:
        """rows x panel genes, like `aligned`."""
        return self.shared.on_panel(self.shared.read(rows))

    def aligned(self, rows: np.ndarray) -> np.ndarray:
        return np.vstack(self._in_chunks(lambda p: self.shared.on_panel(p.aligned), rows=rows))

    def aligned_sample(self, row: int) -> np.ndarray:
        """The last one is kept, since each predictor asks for it in turn."""
        if (last := self._last)[0] != row:
            last = self._last = row, self.aligned(np.array([row]))[0]
        return last[1]

    def contributions(self, rows: np.ndarray) -> np.ndarray:
        """rows x panel genes x training classes. Over genes they add up to the results."""
        return self.shared.on_panel(self.weighing.contributions(self.alignment.place(rows)), 0)

    def tally(self, progress: Progress = no_progress) -> np.ndarray:
        counter = Counter(self.panel, self.shared.data.shape[0])
        parts = self._in_chunks(lambda p: counter.tally(self.shared.on_panel(p.aligned)), progress)
        return np.concatenate(parts, axis=1)

    def _in_chunks[Result](
        self,
        work: Callable[[Placed], Result],
        progress: Progress = no_progress,
        rows: np.ndarray | None = None,
    ) -> list[Result]:
        rows = np.arange(self.shared.data.shape[0]) if rows is None else rows
        step = max(_CHUNK_VALUES // len(self.shared.genes), 1)
        step = _LOWESS_CHUNK if self.alignment.align == "sample" else step
        chunks = np.array_split(rows, len(rows) // (step + 1) + 1)
        return thread_map(lambda chunk: work(self.alignment.place(chunk)), chunks, progress)

    def _count(self, placed: Placed) -> Returns:
        results, clarity = self.weighing.results(placed)
        return Returns(
            results,
            clarity,
            self.panel.count(np.isfinite(self.shared.on_panel(placed.aligned))),
            self._likeness(placed, results.argmax(axis=1)),
            placed.offsets > 0,
            placed.flat | ((placed.offsets > 0) & (self.alignment.cohort is None)),
            placed.failed,
            placed.foreign,
            placed.off_scale,
            self._recognise(placed.converted),
        )
