"""The working loop: frames and commands in, events and a snapshot out to the sinks."""

import logging
import math
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from edgeface import systemd
from edgeface.address import shown
from edgeface.control.status import Status
from edgeface.door.door import Door
from edgeface.door.events import Event
from edgeface.door.ring import NOT_LOOKED, rang
from edgeface.media.frame import DamagedFrame, Frame
from edgeface.model.model import Model
from edgeface.mqtt.messages import timestamp
from edgeface.service.bell import Doorbell
from edgeface.service.commands import (
    Commands,
    Confirm,
    Pause,
    Rang,
    RereadModel,
    SettingsChecked,
    Stop,
    Switch,
)
from edgeface.service.model_watch import ModelWatch
from edgeface.service.pause import PauseTimer
from edgeface.service.reporter import Reporter
from edgeface.service.sinks import Sink
from edgeface.service.snapshot import Phase, Snapshot
from edgeface.settings.schema import Settings
from edgeface.sources import CameraFault, Source
from edgeface.trouble import Trouble

log = logging.getLogger(__name__)

CHORES_S = 0.5
HURRY_S, HURRIED_CHORES_S = 2.0, 0.02  # while somebody waits to hear of a new model
MEASURE_S = 5.0
FINISHING_S = 0.02
FPS_CHANGE = 0.25  # smaller changes are not worth a retained message
NOT_WOKEN = "The camera gave no picture after the last ring. Try a longer ring.watch_s."
MAX_DAMAGED = 5  # in one measurement; webcams send the odd bad frame


class Daemon:
    """Runs once, on one thread. Others put `commands` in its queue, and read its `snapshot`."""

    def __init__(
        self,
        settings: Settings,
        source: Source,
        models: ModelWatch,
        sinks: Sequence[Sink],
        commands: Commands,
        clock: Callable[[], float] = time.monotonic,
        pause: PauseTimer | None = None,
    ) -> None:
        self.snapshot = Snapshot(Status(source=shown(settings.source), pid=os.getpid()))
        self._settings, self._source, self._models = settings, source, models
        self._sinks, self._commands, self._clock = sinks, commands, clock
        self._pause = pause or PauseTimer()
        self._bell = Doorbell(settings.ring.watch_s, clock)
        self._door: Door | None = None
        self._switch: Switch | None = None
        self._reporter = Reporter(settings.device, sinks)
        self._camera_trouble = Trouble("The camera", clock)
        self._frame_trouble = Trouble("Decoding", clock)
        self._turn_trouble = Trouble("The picture's orientation", clock)
        self._flowing = False
        self._frames = self._damaged = 0
        self._measured_s = self._chores_s = clock()
        self._hurry_until_s = -math.inf
        self._resumed_s, self._source_began_s = -math.inf, math.inf
        self._source_time_s = 0.0

    def run(self) -> Switch | None:
        """Work until told otherwise or until a recording ends. Returns the settings to follow."""
        try:
            self._chores()
            self._show(phase=Phase.RUNNING)
            if self._bell.wants_camera:
                self._source.connect()
            while self._stays(Phase.RUNNING):
                self._step()
        except EOFError:
            self._update(camera="ended", fps=0.0)
        finally:
            self._answer_ring()
            self._end_visits()
            self._camera_trouble.close()
            self._frame_trouble.close()
            self._finish()
        return self._switch

    @property
    def _status(self) -> Status:
        return self.snapshot.status

    @property
    def _chores_every_s(self) -> float:
        return HURRIED_CHORES_S if self._clock() < self._hurry_until_s else CHORES_S

    def _stays(self, phase: Phase) -> bool:
        """Obey the commands that have come, and do the chores that are due."""
        for _ in range(self._commands.qsize()):  # a flood of them must not starve the chores
            if self.snapshot.phase is not phase:
                break
            match self._commands.get():
                case Stop():
                    self._show(phase=Phase.STOPPING)
                case Switch() as switch:
                    self._switch = switch
                    self._show(phase=Phase.SWITCHING)
                case RereadModel():
                    self._models.poll(force=True)
                    self._chores_s, self._hurry_until_s = -math.inf, self._clock() + HURRY_S
                case SettingsChecked(error):
                    self._update(settings_error=error)
                case Confirm(done):
                    done.set_result(None)
                case Rang():
                    self._ring()
                case Pause(on=True):
                    self._answer_ring()
                    self._bell.stop_watching()
                    self._end_visits()
                    self._pause.begin(self._settings.home_assistant.pause_hours)
                    self._update(**self._pause_status())
                case Pause(on=False):
                    self._pause.end()
                    self._update(**self._pause_status())
        if self.snapshot.phase is Phase.RUNNING and self._clock() >= self._chores_s:
            self._chores()
        return self.snapshot.phase is phase

    def _finish(self) -> None:
        """Every event of a recording is handed over, however slow the reader, until a Stop."""
        if self.snapshot.phase is Phase.RUNNING and not self._source.live:
            self._show(phase=Phase.FINISHING)
            while any(sink.busy for sink in self._sinks) and self._stays(Phase.FINISHING):
                systemd.notify("WATCHDOG=1")
                time.sleep(FINISHING_S)
        if not self._switch:
            self._show(phase=Phase.STOPPING)

    def _ring(self) -> None:
        if self._status.paused or not self._door:
            reason = "the door is paused" if self._status.paused else "the door has no model"
            self._report([rang(self._source_time_s, reason)])
        else:
            self._bell.ring()

    def _answer_ring(self) -> None:
        """With what is known so far."""
        if self._door and self._bell.is_ringing:
            self._report(self._door.answer_ring() or [rang(self._source_time_s, NOT_LOOKED)])

    def _follow_the_bell(self) -> None:
        if self._clock() >= self._bell.answer_by_s:
            self._answer_ring()
        if self._bell.wants_camera and not self._source.connected:
            self._source.connect()
        elif self._source.connected and not self._bell.wants_camera:
            self._source.disconnect()
            self._end_visits()
            # A camera that a ring could not wake stays a problem until one does.
            failed = self._status.camera == "degraded" or (
                not (self._flowing or self._status.paused) and self._status.camera != "starting"
            )
            error = self._status.camera_error or NOT_WOKEN if failed else None
            self._flowing = False
            self._update(camera="standby", camera_error=error, fps=0.0)

    def _step(self) -> None:
        self._follow_the_bell()
        if self._door is None and not self._source.live:
            time.sleep(CHORES_S)  # a recording can wait for the model
            return
        viewers = [sink for sink in self._sinks if sink.wants_frames]
        is_busy = self._bell.is_ringing or (self._door and not self._door.is_idle)
        self._source.may_idle = not (is_busy or viewers)
        wait_s = min(self._chores_every_s, max(0, self._bell.answer_by_s - self._clock()))
        try:
            frame = self._source.read(wait_s)
        except CameraFault as fault:
            self._flowing = False
            self._end_visits()
            self._camera_trouble.report(str(fault))
            self._update(camera=fault.state, camera_error=str(fault), fps=0.0)
            return
        if frame is None:
            return
        if not self._flowing:
            name = shown(self._settings.source)  # a file that was missing is named only now
            if self._status.camera == "starting":
                log.info("Watching %s, %d x %d pixels.", name, *frame.size)
            self._flowing, self._measured_s, self._frames = True, self._clock(), 0
            trouble = self._source.flow.trouble
            error = str(trouble) if trouble else self._turn_advice()
            self._update(source=name, camera=trouble.state if trouble else "ok", camera_error=error)
        self._frames += 1
        self._source_time_s, taken_s = frame.time_s, self._taken_s(frame)
        if self._status.paused or taken_s < self._resumed_s:
            return
        try:
            if self._door:
                if self._bell.first_shown_by(taken_s):
                    self._door.ring()
                turn = self._door.turn
                self._report(self._door.step(frame))
                if self._door.turn != turn:
                    self._report_turn()
            for viewer in viewers:
                viewer.frame(frame, self._door.faces if self._door else ())
        except DamagedFrame:
            self._damaged += 1
            self._frame_trouble.report("Frames that cannot be decoded are being skipped.")

    def _taken_s(self, frame: Frame) -> float:
        """An idle stream replays its last seconds when it wakes, also after a pause has ended."""
        self._source_began_s = min(self._source_began_s, self._clock() - frame.time_s)
        return self._source_began_s + frame.time_s if self._source.live else self._clock()

    def _chores(self) -> None:
        systemd.notify("WATCHDOG=1")
        self._pause.tick()
        # Before anything is shown, so that no status lacks these.
        self.snapshot = replace(self.snapshot, status=self._changed(**self._pause_status()))
        for sink in self._sinks:
            self.snapshot = replace(self.snapshot, status=self._changed(**sink.condition()))
        self._models.poll()
        # In this order, since the loader writes the count last.
        refusals, error, model = self._models.refusals, self._models.error, self._models.model
        if model and model.id != self._status.model:
            self._use(model)
        if error and error != self._status.model_error:
            log.warning("%s %s", error, "Keeping the last model." if model else "Waiting for one.")
        self._update(model_error=error, refusals=refusals)
        if self._flowing:
            self._camera_trouble.resolve()
            if not self._turn_advice():
                self._turn_trouble.resolve()
            self._measure()
        self._chores_s = self._clock() + self._chores_every_s

    def _pause_status(self) -> dict[str, Any]:
        until = self._pause.until and timestamp(self._pause.until)
        if until and not self._status.paused:
            log.info("Paused until %s.", until)
        elif self._status.paused and not until:
            log.info("The pause is over.")
            self._resumed_s = self._clock()
        return {"paused": bool(until), "paused_until": until}

    def _use(self, model: Model) -> None:
        self.snapshot = replace(self.snapshot, status=self._changed(model=model.id))
        if self._door:
            self._report(self._door.replace_model(model))
        else:
            visits, snapshot = self._settings.visits, self._settings.home_assistant.snapshot
            self._door = Door(
                model,
                zone=self._settings.camera.zone,
                ignore=self._settings.camera.ignore,
                reset_s=self._settings.reset_s,
                portraits=visits.crops if visits.enabled else int(bool(snapshot)),
                scenes=snapshot == "scene",
            )
        self._show(model=model)  # after the visits that it ended, which belong to the last one
        log.info("Model %s (%s), people: %d.", model.id, model.recipe.name, len(model.people))

    def _measure(self) -> None:
        elapsed_s = self._clock() - self._measured_s
        if elapsed_s < (MEASURE_S if self._status.fps else CHORES_S * 3):
            return
        flow = self._source.flow
        fps = flow.fps or self._frames / elapsed_s
        if abs(fps - self._status.fps) > FPS_CHANGE * self._status.fps:
            self._update(fps=round(fps, 1))
        if flow.trouble:
            self._frame_trouble.report(str(flow.trouble))
            self._update(camera=flow.trouble.state, camera_error=str(flow.trouble))
        elif self._damaged > MAX_DAMAGED:
            self._update(camera="damaged", camera_error="Many frames cannot be decoded.")
        elif not self._damaged:
            self._update(camera="ok", camera_error=self._turn_advice())
        self._measured_s, self._frames, self._damaged = self._clock(), 0, 0

    def _turn_advice(self) -> str | None:
        if not (self._door and self._door.turn):
            return None
        rotation = (self._settings.camera.rotation + self._door.turn) % 360
        return f"The picture is not upright and needs turning. Set camera.rotation to {rotation}."

    def _report_turn(self) -> None:
        if advice := self._turn_advice():
            self._turn_trouble.report(advice)
        if self._status.camera == "ok":  # any other state has a more pressing error
            self._update(camera_error=advice)

    def _end_visits(self) -> None:
        if self._door:
            self._report(self._door.close())

    def _report(self, events: list[Event]) -> None:
        present = self._door.present if self._door else ()
        if present != self.snapshot.present:
            self._show(present=present)  # first: an automation may look at it
        for event in events:
            if event.event_type == "rang":
                self._bell.answered()
            report = self._reporter.report(event, self._status.model, self._source.live)
            for sink in self._sinks:
                sink.event(report)
        self._reporter.keep_only(present)

    def _changed(self, **changes: Any) -> Status:
        return replace(self._status, **changes)

    def _update(self, **changes: Any) -> None:
        self._show(status=self._changed(**changes))

    def _show(self, **changes: Any) -> None:
        self.snapshot = replace(self.snapshot, **changes)
        for sink in self._sinks:
            sink.show(self.snapshot)
