"""The process around the daemon: its parts and its signals."""

import logging
import os
import signal
import sys
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from edgeface.control.status import Status, status_path
from edgeface.errors import BadSettings, EdgefaceError
from edgeface.memory import use_one_heap
from edgeface.service.commands import Commands, Pause, Rang, RereadModel, Stop, Switch
from edgeface.service.daemon import Daemon
from edgeface.service.log import logging_to_stderr
from edgeface.service.model_watch import ModelWatch
from edgeface.service.pause import PauseTimer
from edgeface.service.serial import serial_number
from edgeface.service.settings_watch import SettingsWatch
from edgeface.service.sinks import Sink
from edgeface.service.sinks.console import Console
from edgeface.service.sinks.page import Page
from edgeface.service.sinks.supervisor import Supervisor
from edgeface.settings.schema import Settings, load_settings
from edgeface.sources import is_live, open_source
from edgeface.sources.awaited import Awaited

if TYPE_CHECKING:
    from edgeface.service.sinks.broker import Broker

log = logging.getLogger(__name__)


class Service:
    """Runs one daemon after another: each change of the settings gets a new one."""

    def __init__(
        self,
        config: Path | None,
        *,
        model: Path | None,
        source: str | None,
        mqtt: str | None,
        device: str | None,
        realtime: bool,
        waits: bool,
    ) -> None:
        self._waits = waits  # for a missing model or source, since there is nobody to tell
        self._config, self._realtime, self._model_was_named = config, realtime, model is not None
        self._load = partial(
            load_settings, config, model=model, source=source, mqtt=mqtt, device=device
        )
        self._serial = serial_number(config, model, source)
        self._commands: Commands = Commands()
        self._daemon: Daemon | None = None
        self._watch: SettingsWatch | None = None
        self._in_terminal = os.isatty(2)
        self._only_prints = False

    def run(self) -> None:
        use_one_heap()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, self._on_signal)
        try:
            with logging_to_stderr(), ExitStack() as stack:
                self._serve(stack)
        except Exception:
            # The cause is printed next, and that may block.
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            raise

    def _serve(self, stack: ExitStack) -> None:
        status_file = status_path() if "RUNTIME_DIRECTORY" in os.environ else None
        lasting: list[Sink] = [stack.enter_context(closing(Supervisor(status_file)))]
        if sys.stdout:
            console = Console(sys.stdout.fileno(), self._on_reader_gone)
            lasting.append(stack.enter_context(closing(console)))
        first = self._start()
        self._watch = SettingsWatch(self._config, self._load, first, self._status, self._commands)
        self._watch.start()
        if self._config:
            lasting.append(stack.enter_context(closing(self._page(self._config, self._watch))))
        pause = stack.enter_context(closing(PauseTimer(first.settings.pause_file)))
        switch = self._run_daemon(first, lasting, pause, awaits_source=self._waits)
        del first  # or its model would stay in memory
        while switch:
            switch = self._run_daemon(switch, lasting, pause, awaits_source=True)

    def _start(self) -> Switch:
        try:
            settings = self._load()
        except EdgefaceError as error:
            raise BadSettings(error) from None
        if settings.layout.has_drafts:
            _finish_any_change(settings)
        models = ModelWatch(settings.model)
        like_a_door = self._realtime or is_live(settings.source)
        waits = self._waits or (like_a_door and not self._model_was_named)
        if models.error and not waits:
            raise EdgefaceError(models.error)
        return Switch(settings, models)

    def _run_daemon(
        self, setup: Switch, lasting: list[Sink], pause: PauseTimer, awaits_source: bool
    ) -> Switch | None:
        settings = setup.settings
        pause.move(settings.pause_file)
        with ExitStack() as stack:
            opener = partial(open_source, settings.source, settings.camera, realtime=self._realtime)
            source = stack.enter_context(Awaited(opener) if awaits_source else opener())
            broker = _broker(settings, self._serial, self._commands)
            like_a_door = self._realtime or is_live(settings.source)
            sinks = [*filter(None, [broker]), *_history(settings, self._config, like_a_door)]
            for sink in reversed(sinks):
                stack.callback(sink.close)
            self._only_prints = not (sinks or self._waits)
            self._daemon = Daemon(
                settings, source, setup.models, sinks + lasting, self._commands, pause=pause
            )
            switch = self._daemon.run()
            if switch and broker:
                broker.publisher.hand_over(switch.settings)
            return switch

    def _page(self, config: Path, watch: SettingsWatch) -> Page:
        orders = RereadModel(), Pause(on=True), Pause(on=False)
        reread, pause, resume = (partial(self._commands.put, each) for each in orders)
        return Page(
            config,
            {"reload": watch.reload, "reread": reread, "pause": pause, "resume": resume},
        )

    def _status(self) -> Status:
        return self._daemon.snapshot.status if self._daemon else Status(source="")

    def _on_signal(self, number: int, _frame: object) -> None:
        # A hang-up also comes when the terminal closes, and then nobody wants us to go on.
        terminal_has_closed = self._in_terminal and not os.isatty(sys.stderr.fileno())
        if number != signal.SIGHUP or terminal_has_closed:
            self._commands.put(Stop())
        elif self._watch:
            self._watch.reload()

    def _on_reader_gone(self) -> None:
        if self._only_prints:  # as in `edgeface run | head -1`
            self._commands.put(Stop())


def _broker(settings: Settings, serial: str, commands: Commands) -> "Broker | None":
    if not settings.mqtt.url:
        if settings.ring.enabled:
            log.warning("No ring can reach this door, since it has no broker. Set mqtt.url.")
        return None
    from edgeface.mqtt.publisher import MqttPublisher
    from edgeface.service.sinks.broker import Broker

    publisher = MqttPublisher(
        settings, serial, lambda on: commands.put(Pause(on)), lambda: commands.put(Rang())
    )
    return Broker(publisher, settings.home_assistant)


def _finish_any_change(settings: Settings) -> None:
    from edgeface.household.journal import settle_if_cut_off

    try:
        settle_if_cut_off(settings.layout)
    except (EdgefaceError, OSError) as error:
        log.warning("A change to the household was cut off, and cannot be finished: %s", error)


def _history(settings: Settings, config: Path | None, like_a_door: bool) -> list[Sink]:
    """Visits from before the setting was turned off still expire, by a settings file's limits."""
    visits, folder = settings.visits, settings.visits_folder
    if not (visits.enabled or (config and folder.is_dir())):
        return []
    from edgeface.history.gaps import GapLog
    from edgeface.history.recorder import Recorder
    from edgeface.service.sinks.gaps import Gaps
    from edgeface.service.sinks.visits import VisitStore

    sinks: list[Sink] = [VisitStore(Recorder(folder, visits, settings.device), visits.enabled)]
    if like_a_door:
        sinks.append(Gaps(GapLog(folder, settings.device, visits.max_age_days), visits.enabled))
    return sinks
