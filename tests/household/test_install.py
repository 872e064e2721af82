import resource
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest

from edgeface.errors import EdgefaceError
from edgeface.household.edits import EVERY_DOUBT, Install, RollBack
from edgeface.household.household import Household
from edgeface.household.layout import Layout
from edgeface.model.file import MAGIC, load_model
from tests.household.home import killed_after
from tests.models import variant


def install_model(content, origin, path):
    Household(Layout(path)).change(Install(content=content, origin=origin), agreed=EVERY_DOUBT)


def install_file(file, path):
    install_model(file.read_bytes(), file.name, path)


def roll_back(path):
    Household(Layout(path)).change(RollBack(), agreed=EVERY_DOUBT)


def previous_of(path):
    return Layout(path).previous


@pytest.fixture(scope="module")
def files(household, tmp_path_factory):
    """Three models, by the name of their first member."""
    folder = tmp_path_factory.mktemp("models")
    for name in "ABC":
        variant(household, folder / name, name)
    return {name: folder / name for name in "ABC"}


@pytest.fixture
def path(tmp_path, files):
    """B is installed, and A is the previous model."""
    for name in "AB":
        install_file(files[name], tmp_path / "model.edgeface")
    return tmp_path / "model.edgeface"


def held(path):
    """The model and the previous one, and proof that nothing else is lying about."""
    found = [file for file in (path, previous_of(path)) if file.exists()]
    assert sorted(path.parent.iterdir()) == found
    return "".join(load_model(file).people[0].name for file in found)


def test_the_commands_install_show_and_roll_back(edgeface, files, path):
    done = edgeface("model", "install", files["C"], "--model", path)
    assert load_model(files["C"]).id in done.stdout
    assert held(path) == "CB"
    edgeface("model", "rollback", "--model", path)
    assert held(path) == "BC"
    assert "B (b)" in edgeface("model", "show", path).stdout
    assert {file.stat().st_mode & 0o777 for file in path.parent.iterdir()} == {0o600}


def test_installing_the_same_model_again_keeps_the_previous_one(files, path):
    install_file(files["B"], path)
    assert held(path) == "BA"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "not an edgeface model"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: data[:5000] + bytes([data[5000] ^ 1]) + data[5001:], "damaged"),
        (lambda data: MAGIC + struct.pack("<I", 99) + data[12:], "newer.*scripts/install"),
    ],
)
def test_a_bad_file_is_refused(files, path, spoil, message):
    with pytest.raises(EdgefaceError, match=message):
        install_model(spoil(files["C"].read_bytes()), "upload", path)
    assert held(path) == "BA"


def test_a_full_disk_stops_an_install_but_not_a_rollback(files, path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (files["C"].stat().st_size // 2, limits[1]))
    try:
        with pytest.raises(EdgefaceError, match="unchanged"):
            install_file(files["C"], path)
        assert held(path) == "BA"
        roll_back(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert held(path) == "AB"


def test_a_damaged_model_never_pushes_out_a_good_one(files, path):
    path.write_bytes(b"worn out")
    install_file(files["C"], path)
    assert held(path) == "CA"
    path.write_bytes(b"worn out")
    roll_back(path)
    assert held(path) == "A"
    with pytest.raises(EdgefaceError, match="no previous model"):
        roll_back(path)
    previous_of(path).write_bytes(b"worn out")
    with pytest.raises(EdgefaceError, match="damaged"):
        roll_back(path)
    assert load_model(path).people[0].name == "A"


def test_a_reader_always_finds_a_whole_model_while_installs_compete(files, path):
    (path.parent / ".model.edgeface.incoming").write_bytes(b"left by a power cut")
    with ThreadPoolExecutor(3) as pool:
        installs = [pool.submit(install_file, files[name], path) for name in "CABCAB"]
        while not all(install.done() for install in installs):
            load_model(path)
    assert [install.exception() for install in installs] == [None] * 6
    assert len(set(held(path))) == 2


def test_a_wrong_destination_is_explained(files, tmp_path):
    with pytest.raises(EdgefaceError, match="is a folder"):
        install_file(files["A"], tmp_path)
    with pytest.raises(EdgefaceError, match="There is no folder"):
        install_file(files["A"], tmp_path / "missing/model.edgeface")


def test_a_photo_is_not_replaced_by_a_model(edgeface, tmp_path, files):
    (photo := tmp_path / "photo.jpg").write_bytes(b"the only copy")
    done = edgeface("model", "install", files["A"], "--model", photo, check=False)
    assert "is not a model" in done.stderr and photo.read_bytes() == b"the only copy"


def test_a_rollback_that_is_killed_at_any_step_loses_neither_model(path):
    for steps in range(100):
        with killed_after(steps) as died:
            roll_back(path)
        Household(Layout(path)).settled()
        assert sorted(held(path)) == ["A", "B"]
        if not died:
            break
    assert 3 < steps < 99
