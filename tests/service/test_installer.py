"""The installer's own logic, in a folder, with stand-ins for apt, pip, accounts and systemd.

lab/checks/guest runs the real thing in a virtual machine.
"""

import re
import subprocess
import sys
from importlib import metadata

import pytest
from packaging.utils import canonicalize_name

from edgeface.settings.schema import load_settings
from lab import lock, needs

INSTALLER = needs.ROOT / "scripts/install"
STAND_INS = """
source "$INSTALLER"
home=$PWD/opt venv=$PWD/opt/venv units=$PWD/units link=$PWD/edgeface
settings=$PWD/etc state=$PWD/state sudoers=$PWD/sudoers
boot_options=$PWD/cmdline.txt controllers=$PWD/controllers
journal_settings=$PWD/journald/edgeface.conf journal_in_memory=$PWD/run
mkdir -p units running sudoers
for name in take_the_machine check_machine install_system_packages \
  journalctl sync useradd userdel
do eval "$name() { :; }"; done
id() { local name=${!#} && echo "${#name}00"; }
install() {
  local words=()
  while [ $# -gt 0 ]; do
    case $1 in -o | -g) shift ;; *) words+=("$1") ;; esac
    shift
  done
  command install "${words[@]}"
}
build_environment() {
  mkdir "$fresh/bin"
  echo "$1" >"$fresh/size"
  printf '#!/bin/sh\\necho %s' "$VERSION" >"$fresh/bin/edgeface"
  chmod +x "$fresh/bin/edgeface"
}
systemctl() {
  local unit=${!#}
  case $1 in
    is-active) [ -e "running/$unit" ] ;;
    stop | disable) rm -f running/${unit%.service} ;;
    restart)
      [ "$unit" != systemd-journald ] || { rm -r run && return; }
      rm -f "running/$unit"
      [ ! -e "fails-$("$link")-$unit" ] && "$link" >"running/$unit" ;;
  esac
}
main "$@"
"""


@pytest.fixture
def install(tmp_path):
    def install(*arguments, version="1", succeeds=True):
        env = {"INSTALLER": str(INSTALLER), "VERSION": version, "PATH": "/usr/bin:/bin"}
        command = ["bash", "-c", STAND_INS, "bash", *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert (done.returncode == 0) == succeeds, done.stderr
        install.running = {p.name: p.read_text().strip() for p in tmp_path.glob("running/*")}
        return done.stdout + done.stderr

    return install


def test_a_second_door_shares_the_model_and_the_broker_but_not_the_camera(install, tmp_path):
    install()
    (tmp_path / "etc/config.yaml").write_text(
        "model: /srv/m\nmqtt:\n# ours\n  url: mqtt://hub\ncamera:\n  rotation: 90\nsource: 0\n"
    )
    assert "doctor --door back" in install("--door", "back")
    assert install.running == {"edgeface": "1", "edgeface@back": "1"}
    back = load_settings(tmp_path / "etc/door-back.yaml")
    assert (back.device, str(back.model), back.mqtt.url) == ("back", "/srv/m", "mqtt://hub")
    assert (back.source != "0", back.camera.rotation) == (True, 0)
    assert (tmp_path / "etc/door-back.yaml").stat().st_mode & 0o777 == 0o640


def test_an_upgrade_takes_every_door_along_or_none(install, tmp_path):
    install("--door", "back")
    load_settings(tmp_path / "etc/door-back.yaml")
    install(version="2")
    assert install.running == {"edgeface": "2", "edgeface@back": "2"}
    (tmp_path / "fails-3-edgeface@back").touch()
    assert "The old one is running again" in install(version="3", succeeds=False)
    assert install.running == {"edgeface": "2", "edgeface@back": "2"}
    assert len(list(tmp_path.glob("opt/venv-*"))) == 1


def test_a_door_that_was_down_before_does_not_hold_an_upgrade_back(install, tmp_path):
    install("--door", "back")
    (tmp_path / "running/edgeface@back").unlink()
    (tmp_path / "fails-2-edgeface@back").touch()
    assert "sudo edgeface doctor --door back" in install(version="2", succeeds=False)
    assert install.running == {"edgeface": "2"}


def test_a_failed_upgrade_returns_to_a_version_that_knew_one_door(install, tmp_path):
    install()
    (tmp_path / "opt/venv/edgeface@.service").unlink()
    (tmp_path / "fails-2-edgeface").touch()
    assert "The old one is running again" in install(version="2", succeeds=False)
    assert install.running == {"edgeface": "1"}


def test_a_removed_door_stays_away_until_it_is_added_with_its_old_settings(install, tmp_path):
    install("--door", "back")
    (config := tmp_path / "etc/door-back.yaml").write_text("device: mine")
    install("--door", "back", "--uninstall")
    install()
    assert install.running == {"edgeface": "1"}
    install("--door", "back")
    assert config.read_text() == "device: mine"
    config.with_suffix(".yaml.before-2026-06-01_120000").touch()  # as a restore leaves it
    install("--purge", "--door", "back")
    assert {path.name for path in tmp_path.glob("etc/*")} == {"config.yaml", "mqtt-password"}
    assert install.running == {"edgeface": "1"}
    assert "no door bakc" in install("--purge", "--door", "bakc", succeeds=False)


def test_removal_stops_every_door(install, tmp_path):
    install("--door", "back")
    install("--uninstall")
    assert not install.running and not list(tmp_path.glob("units/*"))
    assert (tmp_path / "etc/door-back.yaml").exists()
    install("--purge")
    assert not (tmp_path / "etc").exists()


@pytest.mark.parametrize("name", ["", "--purge", "a b", "../a", "tür", "a" * 33, "front-door"])
def test_a_name_that_cannot_be_a_second_door_s_changes_nothing(install, tmp_path, name):
    assert "name" in install("--door", name, succeeds=False)
    assert not (tmp_path / "etc").exists()


def test_the_page_is_installed_only_when_asked_and_then_stays_through_upgrades(install, tmp_path):
    install()
    assert install.running == {"edgeface": "1"}
    assert (tmp_path / "etc").stat().st_mode & 0o777 == 0o755
    assert "certificate" in install("--web")
    install(version="2")
    assert install.running == {"edgeface": "2", "edgeface-web": "2"}
    assert (tmp_path / "etc").stat().st_mode & 0o777 == 0o775
    (tmp_path / "fails-3-edgeface").touch()
    install(version="3", succeeds=False)
    assert install.running == {"edgeface": "2", "edgeface-web": "2"}
    (tmp_path / "fails-4-edgeface-web").touch()
    assert "The old one is running again" in install(version="4", succeeds=False)
    assert install.running == {"edgeface": "2", "edgeface-web": "2"}


def test_a_first_page_that_does_not_start_leaves_the_door_running(install, tmp_path):
    install()
    (tmp_path / "fails-2-edgeface-web").touch()
    assert "its page did not start" in install("--web", version="2", succeeds=False)
    assert install.running == {"edgeface": "2"}


def test_the_page_can_be_removed_alone_or_with_the_rest(install, tmp_path):
    install("--web")
    install("--web", "--uninstall")
    install()
    assert install.running == {"edgeface": "1"}
    assert (tmp_path / "etc").stat().st_mode & 0o777 == 0o755
    install("--web")
    install("--uninstall")
    assert not install.running and not list(tmp_path.glob("units/*"))


@pytest.mark.parametrize("action", ["--uninstall", "--purge"])
def test_taking_a_login_s_access_away_removes_nothing_else(install, tmp_path, action):
    install("--web", "--allow-sync", "pi")
    install("--allow-sync", "other")
    assert "rule that let pi sync is removed" in install(action, "--allow-sync", "pi")
    assert "was not given" in install("--allow-sync", "pi", action, "--web", succeeds=False)
    assert "at a time" in install("--allow-sync", "pi", "--allow-sync", "other", succeeds=False)
    assert [path.name for path in tmp_path.glob("sudoers/*")] == ["edgeface-500"]
    assert install.running == {"edgeface": "1", "edgeface-web": "1"}
    assert (tmp_path / "etc/config.yaml").exists()


STOCK = "console=tty1 root=PARTUUID=2ab63b31-02 ds=nocloud;i=* rootwait"


@pytest.mark.parametrize("ending", ["", "\n", "\r\n", " cgroup_disable=memory \n"])
def test_the_limits_of_a_stock_pi_are_offered_and_enforced_when_asked(install, tmp_path, ending):
    (options := tmp_path / "cmdline.txt").write_bytes((STOCK + ending).encode())
    (tmp_path / "controllers").write_text("cpuset cpu io pids\n")
    assert "install --enforce-limits" in install()
    assert options.read_bytes() == (STOCK + ending).encode()
    for _ in range(2):
        assert "sudo reboot" in install("--enforce-limits")
        assert options.read_bytes() == f"{STOCK} cgroup_enable=memory\n".encode()
    (tmp_path / "controllers").write_text("cpuset cpu io memory pids\n")
    assert "limits" not in install()
    install("--uninstall", "--enforce-limits")
    assert options.read_text() == f"{STOCK}\n" and install.running


def test_a_board_that_boots_in_another_way_is_told_what_to_add(install):
    assert "Add cgroup_enable=memory" in install("--enforce-limits", succeeds=False)


def test_a_journal_in_memory_is_kept_only_when_asked(install, tmp_path):
    (tmp_path / "run/id").mkdir(parents=True)
    (tmp_path / "run/id/system.journal").touch()
    assert "install --keep-journal" in install()
    kept = tmp_path / "journald/edgeface.conf"
    assert not kept.exists()
    assert "--keep-journal" not in install("--keep-journal")
    assert "Storage=persistent" in kept.read_text()
    install("--keep-journal", "--uninstall")
    assert install.running and not kept.exists()
    kept.touch()
    install("--uninstall")
    assert not kept.exists()


def test_the_large_libraries_come_with_the_page_or_when_asked_and_then_stay(install, tmp_path):
    steps = [
        ("", "door"),
        ("--full", "full"),
        ("--web", "full"),
        ("--full --uninstall", "page"),
        ("", "page"),
    ]
    for options, size in steps:
        install(*options.split())
        assert (tmp_path / "opt/venv/size").read_text().strip() == size
    assert "not installed with --full" in install("--full", "--purge", succeeds=False)
    assert install.running == {"edgeface": "1", "edgeface-web": "1"}


@pytest.mark.parametrize("size", ["door", "page"])
def test_what_is_fetched_and_what_is_compiled_in_advance(tmp_path, size):
    (python := tmp_path / "bin/python").parent.mkdir()
    python.write_text(f'#!/bin/sh\n[ "$2" = pip ] && exec cat\nexec {sys.executable} -v "$@"\n')
    python.chmod(0o755)
    command = [INSTALLER.with_name("fill-environment"), tmp_path, size]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    fetched = set(re.findall(r"(?m)^([\w-]+)==", done.stdout))
    loaded = set(re.findall(r"(?m)^import '(.*?)'", done.stderr))
    assert {"edgeface.service.daemon", "edgeface.sources.stream", "av", "ncnn", "paho"} <= loaded
    assert ("edgeface.web.app" in loaded) == ("scipy" in fetched) == (size == "page")
    assert "numpy" in fetched and "matplotlib" not in fetched
    distributions = metadata.packages_distributions()
    used = {canonicalize_name(each) for name in loaded for each in distributions.get(name, ())}
    assert used & {pin.name for pin in lock.locked("3.11")} <= fetched
