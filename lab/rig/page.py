"""The installed `edgeface web` in the background, and a client that fills in its forms."""

import html
import os
import re
import subprocess

import requests

from lab import needs
from lab.rig.mosquitto import HOST, wait_for

PASSWORD = "correct horse"


class Page:
    """`with Page(config) as page:` starts one on a free loopback port."""

    def __init__(self, config, env=None, password=PASSWORD, program=(needs.EDGEFACE,)):
        self.config, self._env, self._program = config, os.environ | (env or {}), program
        self._log = config.with_name(f"page-{os.urandom(4).hex()}.log")
        if password:
            self.command("password", input=f"{password}\n")

    def command(self, *words, input=""):
        command = [needs.EDGEFACE, "web", *words, "--config", self.config]
        done = subprocess.run(command, input=input, env=self._env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self, listen=f"{HOST}:0"):
        command = [*self._program, "web", "--config", self.config, "--listen", listen]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=self._env)
        wait_for(lambda: "://" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.url = re.search(r"https?://\S+", self.log)[0]
        return self

    def link(self):
        return self.command("link", "--listen", self.url.split("/")[2]).split()[-1]

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return self._log.read_text()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
        assert "Traceback" not in self.log, self.log


class Client(requests.Session):
    """Logged in, unless `password` is None. Addresses are relative to the page's."""

    def __init__(self, url, password=PASSWORD, verify=True):
        super().__init__()
        self.url, self.verify, self.trust_env = url, verify, False
        if password:
            self.post("login", {"password": password}).raise_for_status()

    def request(self, method, url, **options):
        return super().request(method, self.url + url, **options)

    @property
    def token(self):
        if not hasattr(self, "_token"):
            self._token = re.search(r'name="token" value="(\w+)"', self.get("people").text)[1]
        return self._token

    def submit(self, action, files=None, **fields):
        """The words of the screen that follows. A _ in a field's name also stands for -."""
        fields |= {name.replace("_", "-"): value for name, value in fields.items()}
        self.last = self.post(action, {"token": self.token} | fields, files=files)
        while self.last.status_code == 202:
            self.last = self.get(self.last.headers["Refresh"].partition("url=")[2])
        return words(self.last.text)

    def read(self, address=""):
        self.last = self.get(address)
        return words(self.last.text)

    def press(self, button, **fields):
        """Send the last screen's form with this button, as a browser without scripts would."""
        for form in re.findall(r"(?s)<form .*?</form>", self.last.text):
            for tag, label in re.findall(r"(?s)(<button[^>]*>)(.*?)</button>", form):
                if button in (words(label), _attribute(tag, "aria-label")):
                    sent = {}
                    for each in [*re.findall(r'<input[^>]*(?:"hidden"| checked)[^>]*>', form), tag]:
                        if name := _attribute(each, "name"):
                            sent.setdefault(name, []).append(_attribute(each, "value"))
                    action = _attribute(tag, "formaction") or _attribute(form, "action")
                    return self.submit(action, **sent | fields)
        raise AssertionError(f"There is no button {button!r}: {words(self.last.text)}")

    def settle(self):
        """Wait until nothing is going on in the background. Returns the words of People."""
        wait_for(lambda: 'id="busy"' not in self.get("people").text, every_s=0.15)
        return self.read("people")


def _attribute(tag, name):
    found = re.search(f' {name}="([^"]*)"', tag)
    return found and html.unescape(found[1])


def words(page):
    text = re.sub(r"(?s)<(style|head)>.*?</\1>|</?(bdi|b)>", "", page)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", text)).split())
