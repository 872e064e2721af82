"""The installed page, asked by somebody who should get nothing."""

import http.client
import ssl
import subprocess
import sys
from contextlib import closing
from urllib.parse import urljoin, urlsplit

import pytest

from edgeface.errors import EdgefaceError
from edgeface.settings.page import PageSettings
from edgeface.web import app
from edgeface.web.server import Address, own_certificate
from lab.rig.mosquitto import certificate
from lab.rig.page import PASSWORD, Client, words
from tests.web.house import House, jpeg, photos_of, upload

ROUTES = {(method, each.path[1:]) for each in app.ROUTES for method in each.methods - {"HEAD"}}
PUBLIC = {("GET", "login"), ("POST", "login"), ("GET", "welcome"), ("POST", "welcome")}
CHANGING = sorted(name for method, name in ROUTES if method == "POST")


@pytest.fixture(scope="module")
def home(tmp_path_factory, household):
    with House(tmp_path_factory.mktemp("guards"), household).move_in(with_photos=True) as house:
        house.config.write_text("model: model.edgeface\nweb: {urls: ['https://home.test/door']}")
        visit = house.store([jpeg(household.empty)], outcome="recognized", person="ada", name="Ada")
        house.owner, house.fields = house.start_page(), {"id": visit, "name": "Ada", "keep": "yes"}
        yield house


def state(house):
    return house.files(), house.config.read_text(), house.known, house.history.visits()


def test_without_a_login_every_route_leads_to_the_login_and_changes_nothing(home):
    before, nobody = state(home), Client(home.page.url, password=None)
    names = {name for _, name in ROUTES} | {"nothing", "a/b/c", "static/page.css", "favicon.ico"}
    fields = home.fields | {"token": home.owner.token}
    for name in names:
        for method in ("GET", "HEAD", "POST", "PUT", "DELETE"):
            if (method.replace("HEAD", "GET"), name) in PUBLIC:
                continue
            data = fields if method == "POST" else None
            answer = nobody.request(method, name, params=fields, data=data, allow_redirects=False)
            assert (answer.status_code, answer.content) == (303, b""), (method, name)
            assert urlsplit(urljoin(answer.url, answer.headers["Location"])).path == "/login"
    for method, name in PUBLIC:
        answer = nobody.request(method, name, params={"key": "", "password": "", "again": ""})
        assert "Log in" in words(answer.text) and "Ada" not in answer.text and not nobody.cookies
    assert state(home) == before


@pytest.mark.parametrize(
    ("headers", "has_token"),
    [
        ({}, False),
        ({"Origin": "http://elsewhere.test"}, True),
        ({"Origin": "http://127.0.0.1:1"}, True),
        ({"Origin": "null"}, True),
        ({"Sec-Fetch-Site": "cross-site"}, True),
        ({"Sec-Fetch-Site": "same-site"}, True),
    ],
)
def test_a_forged_form_is_refused(home, headers, has_token):
    before = state(home)
    fields = home.fields | {"token": home.owner.token if has_token else "\u00e9"}
    for name in CHANGING:
        if headers or ("POST", name) not in PUBLIC:
            answer = home.owner.post(name, fields, headers=headers, allow_redirects=False)
            assert answer.status_code == 403, name
    assert state(home) == before


def test_one_session_s_token_is_no_good_to_another(home):
    assert Client(home.page.url).post("undo", {"token": home.owner.token}).status_code == 403


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("localhost:1", "LOCALHOST.", "[::1]:8443", "home.test")),
        *((host, 400) for host in ("elsewhere.test", "127.0.0.1.test", "a@localhost", "192.0.2.1")),
    ],
)
def test_a_foreign_host_header_is_refused(home, host, status):
    """The request itself goes to the page on loopback."""
    nobody = Client(home.page.url, password=None)
    assert nobody.get("login", headers={"Host": host}).status_code == status


@pytest.mark.parametrize("place", ["//elsewhere.test", "https://elsewhere.test", "\\\\x", "../x"])
def test_the_login_leads_only_to_the_page(home, place):
    answer = home.owner.get("login", params={"next": place}, allow_redirects=False)
    assert answer.headers["Location"] == "./"


def test_a_proxy_may_pass_its_path_on(home):
    assert "Zoë Müller" in home.owner.read("door/people")
    assert "Live view" in home.owner.get("camera", headers={"X-Forwarded-Prefix": "/camera"}).text
    assert home.owner.get("door").url == f"{home.page.url}door/"


def test_every_answer_forbids_other_sites_and_storing(home):
    for answer in (home.owner.get("people"), Client(home.page.url, None).get("")):
        policy = answer.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy and answer.headers["Cache-Control"] == "no-store"


@pytest.mark.parametrize(
    "address",
    [
        *("thumbnail?key=../password", "crop?id=../../web&rank=1", "crop?id=run-v1&rank=../x"),
        *("?since=soon", "?until=9999-12-31", "?before=x"),
        *("camera?door=../config", "setup?step=x", "..%2Fconfig.yaml"),
    ],
)
def test_an_odd_address_finds_nothing(home, address):
    assert home.owner.get(address).status_code == 404


@pytest.mark.parametrize(
    ("address", "overview"),
    [("person?id=..", "people"), ("sorted-face?group=0", "people"), ("visit?id=%00&list=//x", "")],
)
def test_what_is_not_there_leads_to_its_list(home, address, overview):
    answer = home.owner.get(address)
    assert answer.url == home.page.url + overview and "notice warn" in answer.text


@pytest.mark.parametrize(
    "name",
    ["", " ", "..", "../up", "/up", ".hidden", "a\nb", "a\0", "x" * 101, "愛" * 99, "train"],
)
def test_an_impossible_name_is_refused_with_a_reason(home, name):
    before = state(home)
    home.owner.submit("add-photos", name=name, files=upload(photos_of(0)[:1]))
    assert 'id="problem"' in home.owner.last.text
    home.owner.submit("rename", id="ada", name=name)
    assert 'id="problem"' in home.owner.last.text
    assert state(home) == before and not (home.folder / "up").exists()


def test_too_much_is_refused_before_it_is_read(home):
    for name, size_bytes in (("add-photos", 3 * 10**9), ("login", 10**6)):
        with closing(http.client.HTTPConnection(home.page.url.split("/")[2])) as connection:
            cookie = "=".join(*home.owner.cookies.items())
            headers = {"Content-Length": str(size_bytes), "Cookie": cookie}
            connection.request("POST", f"/{name}", headers=headers)
            assert connection.getresponse().status == 413
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert home.owner.post("undo", iter([b"a=" + b"b" * 70_000]), headers=form).status_code == 413
    many = upload([("a.jpg", b"a")] * 301)
    assert "or 300 files" in home.owner.submit("add-photos", name="Ada", files=many)


def test_the_link_works_once_and_a_new_password_ends_every_session(house):
    first = house.start_page(password=None)
    assert "no password yet" in first.read()
    key = house.page.link().rpartition("=")[2]
    chosen = {"key": key, "password": PASSWORD, "again": PASSWORD}
    assert "differ" in first.post("welcome", chosen | {"again": "other"}).text
    answer = first.post("welcome", chosen, allow_redirects=False)
    assert {"httponly", "samesite=lax"} <= set(answer.headers["Set-Cookie"].lower().split("; "))
    assert Client(house.page.url, None).post("welcome", chosen).status_code == 403
    assert key not in house.page.log and PASSWORD not in house.page.log

    second, new = Client(house.page.url), {"password": "a new one", "again": "a new one"}
    assert "is wrong" in second.submit("password", current="guessed", **new)
    assert "Password changed" in second.submit("password", current=PASSWORD, **new)
    assert "Log in" in first.read() and "Log in" not in second.read()
    house.page.command("password", input=" the third \r\n")
    assert "Log in" in second.read()

    third, thief = Client(house.page.url, " the third "), Client(house.page.url, None)
    thief.cookies.update(third.cookies)
    assert "Log in" not in thief.read()
    third.submit("logout")
    assert "Log in" in thief.read()
    guesses = [
        thief.post("login", {"password": word}, headers={"X-Forwarded-For": f"192.0.2.{number}"})
        for number, word in enumerate([*"abcde", " the third "])
    ]
    assert [each.status_code for each in guesses] == [403] * 5 + [429]


@pytest.mark.parametrize(
    ("listen", "scheme"),
    [("127.0.0.1:1", "http"), ("[::1]:1", "http"), ("0.0.0.0:1", "https"), ("[::]:1", "https")],
)
def test_only_loopback_goes_without_https(listen, scheme):
    assert Address.parse(listen).url(PageSettings()).startswith(f"{scheme}://")


@pytest.mark.parametrize("listen", ["8443", ":8443", "localhost", "localhost:70000", "::1:80"])
def test_a_bad_address_to_listen_on_is_explained(listen):
    with pytest.raises(EdgefaceError, match="HOST:PORT"):
        Address.parse(listen)


@pytest.mark.parametrize("whose", ["own", "given"])
def test_https_with_either_certificate(house, whose):
    if whose == "own":
        file = key = own_certificate(house.folder)
        assert file.stat().st_mode & 0o077 == 0
        assert file.read_bytes() == own_certificate(house.folder).read_bytes()
        ssl.create_default_context(cafile=file)
    else:
        file, key = certificate(house.folder, "page")
    house.config.write_text(f"model: m\nweb: {{cert_file: {file}, key_file: {key}}}")
    house.start_page(password=None)
    house.page.command("password", input=PASSWORD)
    client = Client(house.page.url, verify=str(file))
    assert client.url.startswith("https://") and "People" in client.read("people")
    assert all(cookie.secure for cookie in client.cookies)
    plain = Client(client.url.replace("https:", "http:"), None).get("people", allow_redirects=False)
    assert plain.headers["Location"] == f"{client.url}people"


def test_the_page_itself_loads_neither_numpy_nor_opencv_nor_training():
    program = (
        "import sys, edgeface.cli, edgeface.web.app, edgeface.web.connections; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    heavy = {
        "numpy",
        "cv2",
        "av",
        "ncnn",
        "PIL",
        "sklearn",
        "edgeface.training",
        "edgeface.tasks",
    }
    assert "edgeface.web.site" in loaded and not heavy & {*loaded}
