"""One frame at a time, during a sonication."""

import attrs
import numpy as np

from claret import Array, InputError
from claret_thermometry.analysis import Analysis, analyze
from claret_thermometry.bioheat import TISSUES, Tissue
from claret_thermometry.detection.classification import FEWEST_FRAMES
from claret_thermometry.series import Heating, Series, Verdict, blank_frames


@attrs.define
class Sonication:
    """Analyzes frames as they come.

    Attributes:
        heating: The plan, on the clock of the frames' times. Its end may lie ahead.
        spacing_mm: Along x, y and the slices.
        tissue: Guides the search.
    """

    heating: Heating
    spacing_mm: tuple[float, float, float]
    tissue: Tissue = TISSUES["brain"]
    _frames: list[Array] = attrs.field(factory=list, init=False)
    _times_s: list[float] = attrs.field(factory=list, init=False)

    def add(self, celsius: Array, time_s: float) -> Analysis:
        """Take an (x, y) or (x, y, slice) map, and analyze all so far.

        Until there are four frames, one of them after heating began, all is too noisy to tell.
        """
        frame = np.atleast_3d(np.array(celsius, np.float32))
        if self._frames and (frame.shape != self._frames[0].shape or time_s <= self._times_s[-1]):
            raise InputError("Each frame must have the first one's shape and a later time")
        self._frames.append(frame)
        self._times_s.append(time_s)
        stack, times = np.stack(self._frames, axis=3), np.array(self._times_s, float)
        if (blank := blank_frames(stack)).any():
            stack, times = stack[..., ~blank], times[~blank]
        series = Series(stack, times, np.diag([*self.spacing_mm, 1]))
        if len(times) < FEWEST_FRAMES or times[-1] <= self.heating.start_s:
            undecided = np.full(frame.shape, Verdict.TOO_NOISY, np.uint8)
            return Analysis(undecided, stack, series, self.heating)
        return analyze(series, self.heating, self.tissue)
