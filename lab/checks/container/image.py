"""Building the image with podman, on a base that is made from Debian's packages."""

import os
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path

from lab import needs

BASE, IMAGE = "localhost/edgeface-base", "localhost/edgeface"
OWN = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
AUTHORITIES = "/usr/local/share/ca-certificates"  # this machine's own, for a package mirror
os.environ["CONTAINERS_CONF"] = str(Path(__file__).with_name("containers.conf"))


def podman(*words: object) -> str:
    return subprocess.check_output([needs.program("podman"), *map(str, words)], text=True).strip()


def build(arch: str = OWN) -> None:
    """As the Supervisor does: from the manifest's folder, as git would give it."""
    base = f"{BASE}:{arch}"
    with tempfile.TemporaryDirectory() as folder:
        if not podman("images", "--quiet", base):
            hooks = [f'mkdir -p "$1"{AUTHORITIES}', f"sync-in {AUTHORITIES} {AUTHORITIES}"]
            command = [needs.program("mmdebstrap"), "--variant=minbase", f"--arch={arch}"]
            command += [f"--customize-hook={hook}" for hook in hooks]
            subprocess.run([*command, "trixie", tar := Path(folder, "base.tar")], check=True)
            podman("import", f"--arch={arch}", "--change=ENV=PATH=/usr/sbin:/usr/bin", tar, base)
        listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
        for name in subprocess.check_output(listing, cwd=needs.ROOT, text=True).splitlines():
            (copy := Path(folder, "source", name)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(needs.ROOT / name, copy)
        options = ["--format=docker", "--network=host", "--pull=never", f"--arch={arch}"]
        options += [f"--build-arg=BUILD_FROM={base}", f"--tag={IMAGE}:{arch}"]
        podman("build", *options, Path(folder, "source"))
    size_mb = int(podman("image", "inspect", "--format={{.Size}}", f"{IMAGE}:{arch}")) / 1e6
    print(f"ok: the image for {arch} is built, and has {size_mb:.0f} MB", flush=True)


class Container:
    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def log(self) -> str:
        command = ["podman", "logs", self.name]
        return subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)

    def processes(self) -> dict[int, tuple[str, str]]:
        """Each one's user and command, by its number on the host."""
        rows = podman("top", self.name, "hpid", "user", "args").splitlines()[1:]
        cells = (row.split(None, 2) for row in rows if not row.startswith("?"))  # which has ended
        return {int(pid): (user, args) for pid, user, args in cells}

    def door(self, config: str = "config.yaml") -> int | None:
        command = f"run --wait --config /etc/edgeface/{config}"
        return next((pid for pid, (_, args) in self.processes().items() if command in args), None)

    def is_healthy(self) -> bool:
        command = ["podman", "healthcheck", "run", self.name]
        return subprocess.run(command, capture_output=True).returncode == 0

    def require_no_root(self) -> None:
        assert {user for user, _ in self.processes().values()} == {"edgeface"}, self.processes()

    def require_a_clean_stop(self) -> None:
        assert podman("inspect", "--format={{.State.ExitCode}}", self.name) == "0"
        assert "Traceback" not in self.log, self.log
