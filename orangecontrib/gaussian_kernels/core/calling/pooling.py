"""Join the results of panels from different training studies."""

from collections.abc import Sequence

import numpy as np

from ..data.classes import Label, class_keys
from .poll import Poll


class Pool:
    """The log odds that agree best, by least squares, with every panel's between its classes.

    A clearer panel has more say. One that doubts a sample has none, unless all do.
    """

    def __init__(self, polls: Sequence[Poll], sound: np.ndarray) -> None:
        """`sound` is samples x polls."""
        labels: dict[str, Label] = {}
        keys = [class_keys(poll.panel.training.labels) for poll in polls]
        for poll, own in zip(polls, keys, strict=True):
            for key, label in zip(own, poll.panel.training.labels, strict=True):
                labels.setdefault(key, label)
        order = sorted(labels, key=lambda key: (isinstance(labels[key], str), labels[key]))
        self.labels = [labels[key] for key in order]
        self.columns = [np.array([order.index(key) for key in own]) for own in keys]

        self.heard = sound | ~sound.any(axis=1, keepdims=True)
        clarity = np.column_stack([poll.returns.clarity for poll in polls]).clip(1e-6)
        # Rounded to half doublings, so that many samples share one solution.
        says = self.heard * 2 ** (np.rint(2 * np.log2(clarity / clarity.max(axis=1)[:, None])) / 2)
        patterns, self._pattern = np.unique(says, axis=0, return_inverse=True)
        self._maps = [self._solve(pattern) for pattern in patterns]

        self.results = np.zeros((len(sound), len(order)))
        self.weighed = np.zeros(self.results.shape, dtype=bool)  # some heard panel has the class
        for number, poll in enumerate(polls):
            self.results += self.pooled(number, np.arange(len(sound)), poll.returns.results)
            self.weighed[:, self.columns[number]] |= self.heard[:, [number]]

    def pooled(self, poll: int, rows: np.ndarray, parts: np.ndarray) -> np.ndarray:
        """What a panel's results or contributions for these rows give to each of `labels`."""
        given = np.empty((*parts.shape[:-1], len(self.labels)))
        patterns = self._pattern.ravel()[rows]
        for pattern in np.unique(patterns):
            given[patterns == pattern] = parts[patterns == pattern] @ self._maps[pattern][poll]
        return given

    def _solve(self, says: np.ndarray) -> list[np.ndarray]:
        picks = [np.eye(len(self.labels))[columns] for columns in self.columns]
        centred = [pick - pick.mean(axis=0) for pick in picks]
        inverse = np.linalg.pinv(
            sum(s * c.T @ c for s, c in zip(says, centred, strict=True)), 1e-10
        )
        return [say * contrasts @ inverse for say, contrasts in zip(says, centred, strict=True)]
