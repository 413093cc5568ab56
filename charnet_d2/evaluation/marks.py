"""What a protocol makes of each word of one page."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, slots=True)
class Marks:
    """The credit, from 0 to 1, that each true word and each result earned; NaN for those that do not count.

    `misread` maps a result to the true word that it found but read wrongly. Both have credit 0.
    """

    truth: np.ndarray
    results: np.ndarray
    misread: dict[int, int] = field(default_factory=dict)

    @classmethod
    def unmatched(cls, ignored_truth: Sequence[bool], result_count: int) -> "Marks":
        return cls(np.where(ignored_truth, np.nan, 0.0), np.zeros(result_count))

    @property
    def errors(self) -> int:
        """Misses, false alarms and misreadings, each counted once."""
        return int((self.truth == 0).sum() + (self.results == 0).sum()) - len(self.misread)
