"""The packets that are kept while a video is not decoded."""

from collections import deque

from edgeface.media.decoder import Coded

MAX_PACKETS, MAX_BYTES = 1000, 32_000_000


class KeptPackets:
    """Groups of a key frame and all that followed it. Decoding can start at any group."""

    def __init__(self) -> None:
        self._groups: deque[list[Coded]] = deque()
        self._count = self._bytes = 0

    @property
    def latest(self) -> list[Coded]:
        return self._groups[-1] if self._groups else []

    @property
    def oldest_key(self) -> Coded:
        return self._groups[0][0]

    @property
    def has_earlier(self) -> bool:
        return len(self._groups) > 1

    @property
    def is_full(self) -> bool:
        return self._count > MAX_PACKETS or self._bytes > MAX_BYTES

    def all(self) -> list[Coded]:
        return [coded for group in self._groups for coded in group]

    def begin_group(self, key: Coded) -> None:
        self._groups.append([])
        self.add(key)

    def add(self, coded: Coded) -> None:
        if self._groups:
            self._groups[-1].append(coded)
            self._count, self._bytes = self._count + 1, self._bytes + coded.packet.size

    def forget_before(self, time_s: float) -> bool:
        """Drop the groups that had ended by then, and return whether there were any."""
        before = len(self._groups)
        while self.has_earlier and self._groups[1][0].time_s <= time_s:
            group = self._groups.popleft()
            self._count -= len(group)
            self._bytes -= sum(coded.packet.size for coded in group)
        return len(self._groups) < before

    def clear(self) -> None:
        self._groups.clear()
        self._count = self._bytes = 0
