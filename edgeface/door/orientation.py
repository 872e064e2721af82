"""Which way up the camera hangs, to judge by the faces that it sees."""

from edgeface.door.track import Track

SETTLED_S = 1.0  # for which every face must agree: a head that tips over is no turned camera


class Orientation:
    def __init__(self) -> None:
        self.turn = 0  # degrees clockwise that the picture needs
        self._seen_turn, self._since_s = 0, 0.0

    def note(self, in_view: list[Track], now_s: float) -> None:
        turns = {track.face.turn for track in in_view if track.is_scorable}
        if not turns:
            return
        turn = min(turns)  # one upright face clears the camera
        if turn != self._seen_turn:
            self._seen_turn, self._since_s = turn, now_s
        if not turn or now_s - self._since_s >= SETTLED_S:
            self.turn = turn
