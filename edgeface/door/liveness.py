"""Adding up whether the face that is about to get a name is a person's, or a picture."""

from collections import deque
from statistics import fmean

from edgeface.vision.liveness import LIVE, PICTURE, Liveness

# A print that is held for long has lucky runs, so only a clear run outweighs what came before it.
VIEWS_KEPT, RUN_VIEWS = 16, 4
CLEARLY_LIVE = 0.8  # from here two views are enough
LIVE_VIEWS = 4
SPOOF_VIEWS, SPOOF_SPAN_S = 4, 1.0  # the first moments of a visit are its worst
HOPEFUL_VIEWS, HOPEFUL_S = 8, 4.0  # about the time that walking up takes


class LiveEvidence:
    """Between a person and a picture lies a face of which the networks cannot tell."""

    def __init__(self) -> None:
        self.views: deque[Liveness] = deque(maxlen=VIEWS_KEPT)
        self._first_s = self._span_s = 0.0

    def add(self, view: Liveness, time_s: float) -> None:
        self._first_s = self._first_s if self.views else time_s
        self._span_s = time_s - self._first_s
        self.views.append(view)

    @property
    def is_person(self) -> bool:
        run = list(self.views)[-RUN_VIEWS:]
        clear = len(run) >= 2 and fmean(view.score for view in run) >= CLEARLY_LIVE
        likely = len(self.views) >= LIVE_VIEWS and fmean(view.score for view in self.views) >= LIVE
        return (clear or likely) and self.views[-1].looks_live

    @property
    def is_picture(self) -> bool:
        enough = len(self.views) >= SPOOF_VIEWS and self._span_s >= SPOOF_SPAN_S
        low = enough and fmean(view.at_best for view in self.views) < PICTURE
        return low and self.views[-1].looks_like_a_picture

    @property
    def has_failed(self) -> bool:
        """So that more views are not urgent."""
        if self.is_picture:
            return True
        full = len(self.views) >= HOPEFUL_VIEWS and self._span_s >= HOPEFUL_S
        return full and not (self.views[-1].looks_live or self.views[-2].looks_live)

    @property
    def shown(self) -> bool | None:
        """For `live` in an event. Nothing was ever measured in real infrared."""
        return True if self.is_person and not any(v.monochrome for v in self.views) else None
