"""`edgeface weights fetch`, against a stand-in for Hugging Face on loopback."""

import socket

import pytest

from edgeface.errors import EdgefaceError
from edgeface.model import weights
from edgeface.vision.pinned import NETWORKS
from lab.rig.hub import address, serving_weights
from lab.rig.mosquitto import HOST, free_port
from tests import terminal
from tests.evaluation.people import write_orl

YUNET, SFACE = NETWORKS["yunet"], NETWORKS["sface"]


@pytest.fixture
def hub(shared):
    with serving_weights(shared / "weights") as server:
        yield server


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "edgeface/weights"


@pytest.fixture
def fetch(edgeface, folder, tmp_path):
    def run(port):
        env = {"HF_ENDPOINT": f"http://{HOST}:{port}", "HF_HOME": str(tmp_path / "hf")}
        env |= {"HF_TOKEN": "hf_made_up", "HF_HUB_OFFLINE": "0", "no_proxy": HOST, "NO_PROXY": HOST}
        return edgeface("weights", "fetch", check=False, env=env)

    return run


def assert_says_how_to_use_a_folder(done):
    assert done.returncode == 1
    for words in ("EDGEFACE_WEIGHTS", YUNET.file_name, SFACE.file_name, SFACE.repository):
        assert words in done.stderr


def test_fetching_makes_sface_the_default_and_repairs_only_what_is_damaged(hub, fetch, folder):
    assert weights.choose_recipe().name == "dct"
    done = fetch(hub.server_port)
    assert (done.returncode, done.stdout.count("checksum verified")) == (0, 6)
    assert weights.default_pipeline().networks.weights["sface"] == hub.files[address(SFACE)]
    assert {login for _, _, login in hub.requests} == {None}

    (folder / YUNET.file_name).write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(EdgefaceError, match=r"are damaged\. Run `edgeface weights fetch`"):
        weights.default_pipeline()
    hub.requests.clear()
    assert fetch(hub.server_port).returncode == 0
    assert [path for _, path, _ in hub.requests if path == address(SFACE)] == []
    assert weights.default_pipeline().networks.weights["yunet"] == hub.files[address(YUNET)]


def test_a_corrupt_download_is_not_kept(hub, fetch, folder):
    hub.files[address(SFACE)] = hub.files[address(SFACE)][:-1] + b"?"
    done = fetch(hub.server_port)
    assert f"{SFACE.file_name} fails its SHA-256" in done.stderr
    assert_says_how_to_use_a_folder(done)
    assert [path.name for path in folder.iterdir()] == [YUNET.file_name]
    assert weights.choose_recipe().name == "dct"


def test_a_refusal_is_not_retried(hub, fetch):
    hub.files.clear()
    done = fetch(hub.server_port)
    assert "the server answered 404" in done.stderr
    assert_says_how_to_use_a_folder(done)
    assert [path for _, path, _ in hub.requests].count(address(YUNET)) == 1


def test_offline(fetch, folder):
    done = fetch(free_port())
    assert done.stderr.startswith(f"edgeface: Cannot download {YUNET.file_name}")
    assert_says_how_to_use_a_folder(done)
    assert not folder.exists()


@pytest.mark.slow
def test_a_server_that_never_answers(fetch):
    with socket.create_server((HOST, 0)) as silent:
        done = fetch(silent.getsockname()[1])
    assert "Timeout" in done.stderr
    assert_says_how_to_use_a_folder(done)


def test_asking_for_sface_without_weights_downloads_nothing(folder):
    with pytest.raises(EdgefaceError, match=r"missing\. Run `edgeface weights fetch`"):
        weights.pipeline_for(weights.choose_recipe("sface"))
    assert not folder.exists()


def in_a_terminal(hub, tmp_path, answer, *arguments):
    """What the command printed, once it had ended with this answer to every question."""
    env = {"HF_ENDPOINT": f"http://{HOST}:{hub.server_port}", "HF_HOME": str(tmp_path / "hf")}
    env |= {"HF_HUB_OFFLINE": "0", "no_proxy": HOST, "NO_PROXY": HOST}
    return terminal.run(arguments, answer, env)


@pytest.mark.parametrize("command", ["train", "sort"])
def test_in_a_terminal_missing_weights_are_offered(hub, folder, tmp_path, edgeface, command):
    gallery = write_orl(tmp_path / "gallery", {"ada": 26}, [1, 2])
    arguments = command, gallery, "-o", tmp_path / "out"
    assert "Download them" in in_a_terminal(hub, tmp_path, "n", *arguments)[1]
    assert (hub.requests, folder.exists()) == ([], False)
    status, said = in_a_terminal(hub, tmp_path, "y", *arguments)
    assert (status, len(list(folder.iterdir()))) == (0, 6)
    assert ("recipe sface" if command == "train" else "unnamed-01") in said


def test_a_script_is_asked_nothing(edgeface, folder, tmp_path):
    photos = write_orl(tmp_path / "photos", {"ada": 26}, [1])
    done = edgeface("sort", photos, "-o", tmp_path / "out", check=False)
    assert (done.returncode, done.stdout, (tmp_path / "out").exists()) == (1, "", False)
    assert "edgeface weights fetch" in done.stderr


def test_without_nanodet_faces_are_recognized_and_the_owner_is_told(hub, fetch, folder):
    layers = hub.files.pop(address(NETWORKS["nanodet_layers"]))
    done = fetch(hub.server_port)
    assert done.returncode == 0 and "shows no face" in done.stderr
    assert NETWORKS["nanodet_layers"].address in done.stderr
    assert weights.for_a_door(weights.choose_recipe()).networks[-1] == "minifasnet_v1se"
    hub.files[address(NETWORKS["nanodet_layers"])] = layers
    fetch(hub.server_port)
    assert weights.for_a_door(weights.choose_recipe()).bodies


def test_without_a_mirror_nanodet_comes_from_its_own_address(hub, folder, monkeypatch):
    network = NETWORKS["nanodet_weights"]
    own = f"http://{HOST}:{hub.server_port}{address(network)}"
    monkeypatch.setattr(type(network), "address", own)
    monkeypatch.delenv("HF_ENDPOINT", raising=False)
    monkeypatch.setenv("no_proxy", HOST)
    assert network.matches(weights.fetch(network).read_bytes())
    assert [method for method, _, _ in hub.requests] == ["GET"]
