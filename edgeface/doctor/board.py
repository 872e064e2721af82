"""What the installed service counts on from its system, and a stock Raspberry Pi OS lacks."""

from collections.abc import Iterator
from pathlib import Path

from edgeface.doctor.finding import Finding

NO_LIMITS = (
    "The kernel's memory controller is off, so nothing limits edgeface's memory or keeps faces out"
    " of swap. In the checkout: sudo scripts/install --enforce-limits, then reboot."
)
NO_JOURNAL = (
    "It is lost at each reboot, and with it the cause of a fault. To keep it on the card, with the"
    " names of those who came, in the checkout: sudo scripts/install --keep-journal"
)


def check_board(root: Path = Path("/")) -> Iterator[Finding]:
    """By what the system does now, since a change to its settings waits for a restart."""
    if not (root / "etc/systemd/system/edgeface.service").exists():
        return
    controllers = root / "sys/fs/cgroup/cgroup.controllers"
    if controllers.exists() and "memory" in controllers.read_text().split():
        yield Finding("ok", "memory", "The limits on memory and swap are enforced")
    else:
        yield Finding("note", "memory", NO_LIMITS)
    if any(root.glob("run/log/journal/*/system.journal")):
        yield Finding("note", "journal", NO_JOURNAL)
    elif any(root.glob("var/log/journal/*/system.journal")):
        yield Finding("ok", "journal", "It outlasts a reboot")
