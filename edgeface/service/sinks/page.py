"""Answering the page, on threads that sleep until it asks."""

import logging
import socket
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

import cv2
from pydantic import ValidationError

from edgeface.control import channel
from edgeface.control.channel import Answer, Ask, Question, SeenPerson
from edgeface.door.events import FaceInView
from edgeface.media.frame import Frame
from edgeface.media.types import Image
from edgeface.service.sinks import Sink
from edgeface.service.snapshot import Snapshot

log = logging.getLogger(__name__)

MAX_CALLERS = 8
PICTURE_S = 2.5  # how long a question waits for a frame
AWAKE_S = 3.0  # how long the camera stays awake for the next question
JPEG_QUALITY = 85

Picture = tuple[Image, list[SeenPerson]]


class Page(Sink):
    def __init__(self, config: Path, actions: Mapping[Ask, Callable[[], object]]) -> None:
        self._actions = actions
        self._snapshot: Snapshot | None = None
        self._orders: dict[SimpleQueue[Picture], int] = {}  # each with its size
        self._awake_until_s = 0.0
        self._callers = threading.Semaphore(MAX_CALLERS)
        self._listener = socket.socket(socket.AF_UNIX)
        address = channel.address(config)
        try:
            if address[0] != "\0":
                Path(address).unlink(missing_ok=True)
            self._listener.bind(address)
            self._listener.listen()
        except OSError:
            log.info("Another edgeface runs with these settings; a page would show that one.")
        else:
            threading.Thread(target=self._listen, name="page", daemon=True).start()

    @property
    def wants_frames(self) -> bool:
        return time.monotonic() < self._awake_until_s

    def show(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def frame(self, frame: Frame, faces: Sequence[FaceInView]) -> None:
        for order, side_px in self._orders.copy().items():
            image = frame.crop(frame.box, min(1.0, side_px / max(frame.size)))  # also a copy
            order.put((image, [_placed(face, *frame.size) for face in faces]))
            self._orders.pop(order, None)

    def close(self) -> None:
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)  # which wakes the thread
        self._listener.close()

    def _listen(self) -> None:
        with suppress(OSError):
            while self._callers.acquire():
                caller = self._listener.accept()[0]
                threading.Thread(target=self._serve, args=[caller], daemon=True).start()

    def _serve(self, caller: socket.socket) -> None:
        try:
            with caller, caller.makefile("rb") as lines, suppress(OSError, ValidationError):
                caller.settimeout(channel.ANSWER_S)
                if channel.is_trusted(caller):
                    line = lines.readline(channel.MAX_LINE_BYTES)
                    caller.sendall(self._answer(Question.model_validate_json(line)))
        finally:
            self._callers.release()

    def _answer(self, question: Question) -> bytes:
        if self._snapshot is None:
            return b""
        action = self._actions.get(question.ask)
        if isinstance(done := action and action(), Future):
            done.result(channel.RELOAD_S)
        jpeg, faces = self._picture(question.side_px) if question.ask == "picture" else (b"", [])
        snapshot = self._snapshot
        present = [
            SeenPerson(outcome=each.outcome, name=each.person.name if each.person else None)
            for each in snapshot.present
        ]
        answer = Answer(status=snapshot.status, present=present, faces=faces)
        return answer.model_dump_json().encode() + b"\n" + jpeg

    def _picture(self, side_px: int) -> tuple[bytes, list[SeenPerson]]:
        """Only the loop may touch a frame, so it fills the order, and this thread encodes."""
        order: SimpleQueue[Picture] = SimpleQueue()
        self._orders[order], self._awake_until_s = side_px, time.monotonic() + AWAKE_S
        try:
            image, faces = order.get(timeout=PICTURE_S)
        except Empty:
            self._orders.pop(order, None)
            return b"", []
        _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
        return jpeg.tobytes(), faces


def _placed(face: FaceInView, width: int, height: int) -> SeenPerson:
    x, y, across, down = map(float, face.box)
    return SeenPerson(
        outcome=face.outcome,
        name=face.person.name if face.person else None,
        reason=face.reason,
        box=(x / width, y / height, (x + across) / width, (y + down) / height),
    )
