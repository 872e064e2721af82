"""A name is held only while the face keeps earning it."""

from dataclasses import dataclass

from edgeface.door.view import View

TRUSTED_S = 5.0  # after a view that earned the name, while the track shows no break
LAPSE_BROKEN_S, LAPSE_UNBROKEN_S = 8.0, 30.0  # for a face that is too poor to judge
REDEEMED = 2.0  # so a third of all views must earn it
PICTURE_DOUBT, UNCLEAR_DOUBT = 2.0, 1.0


@dataclass
class KeptName:
    earned_s: float  # the last view that would itself have given the name
    vouched_s: float  # until when the face is known to have been the member's
    doubt: float = 0.0
    doubted_s: float | None = None  # the first view since `earned_s` that did not earn it

    def earn(self, time_s: float) -> None:
        self.earned_s = self.vouched_s = time_s
        self.doubt, self.doubted_s = max(0.0, self.doubt - REDEEMED), None

    def question(self, view: View, track_broken: bool) -> None:
        if view.liveness and not view.liveness.looks_live:
            self.doubt += PICTURE_DOUBT if view.liveness.looks_like_a_picture else UNCLEAR_DOUBT
        else:
            self.doubt += view.quality.weight
        if self.doubted_s is None:
            self.doubted_s = view.time_s
            if not track_broken:  # then nothing tells when the face changed
                self.vouched_s = self.earned_s

    def follow(self, now_s: float, track_broken: bool) -> None:
        if not track_broken and self.doubted_s is None and now_s - self.earned_s <= TRUSTED_S:
            self.vouched_s = now_s

    def has_lapsed(self, now_s: float, track_broken: bool, max_doubt: float) -> bool:
        suspect = track_broken or self.doubted_s is not None
        patience_s = LAPSE_BROKEN_S if suspect else LAPSE_UNBROKEN_S
        return self.doubt >= max_doubt or now_s - self.earned_s > patience_s
