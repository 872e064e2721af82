"""Chromium, and a few things that a person does in it."""

import http.client
import threading
import time
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import Error as BrowserError
from playwright.sync_api import expect, sync_playwright

from lab import needs
from lab.rig.mosquitto import HOST

OFFLINE = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync"
)
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
LAPTOP = {"viewport": {"width": 1280, "height": 800}}
FLAWS = """() => [
  document.documentElement.scrollWidth > screen.width && "it is wider than the screen",
  ...[...document.querySelectorAll("input:not([type=hidden]), select")]
    .filter((each) => !each.labels.length).map((each) => `${each.name} has no label`),
  ...[...document.querySelectorAll("a, button")]
    .filter((each) => !each.textContent.trim() && !each.ariaLabel).map((each) => each.outerHTML),
  ...[...document.images].filter((each) => each.src && each.complete && !each.naturalWidth)
    .map((each) => each.src),
].filter(Boolean)"""
expect.set_options(timeout=90_000)


@contextmanager
def chromium(*flags):
    """With its back-forward cache, which Playwright would turn off."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=needs.program("chromium"),
            args=[*OFFLINE.split(), *flags],
            ignore_default_args=["--disable-back-forward-cache"],
        )
        with closing(browser):
            yield browser


@contextmanager
def tab_on(browser, url, **device):
    """It fails on any script's error, breach of the policy, or request outside `url`."""
    with closing(browser.new_context(**device)) as context:
        tab, faults = context.new_page(), []
        tab.set_default_timeout(90_000)
        tab.on("pageerror", faults.append)
        tab.on("dialog", faults.append)
        tab.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        tab.on(
            "request", lambda r: r.url.startswith((url, "blob:", "data:")) or faults.append(r.url)
        )
        yield tab
        assert not faults, faults


def flaws(tab):
    """A screen can give way to the next while it is being examined. Then that one is."""
    for _ in range(5):
        with suppress(BrowserError):
            tab.wait_for_load_state()
            return tab.evaluate(FLAWS)
        tab.wait_for_timeout(200)
    return tab.evaluate(FLAWS)


def require_no_flaws(tab):
    found = flaws(tab)
    assert not found, found


def press(tab, name):
    control = tab.get_by_role("button", name=name).or_(tab.get_by_role("link", name=name)).first
    control.wait_for()
    require_no_flaws(tab)
    control.click()


def sees(tab, text):
    expect(tab.get_by_text(text).first).to_be_visible()
    require_no_flaws(tab)


def files(pairs):
    return [{"name": name, "mimeType": "image/jpeg", "buffer": data} for name, data in pairs]


@contextmanager
def proxy_at_door(page_url, latency_s=0.0, **added):
    """It takes /door off, and says nothing of it to the page."""

    class Proxy(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {key: value for key, value in self.headers.items() if key != "Host"}
            time.sleep(latency_s / 2)
            with closing(http.client.HTTPConnection(page_url.split("/")[2])) as page:
                page.request(self.command, self.path.removeprefix("/door"), body, headers | added)
                answer = page.getresponse()
                time.sleep(latency_s / 2)
                self.send_response_only(answer.status)
                for header in answer.getheaders():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(answer.read())

        do_GET = do_POST = forward

    with ThreadingHTTPServer((HOST, 0), Proxy) as server:
        server.handle_error = lambda *_: None  # a browser that has moved on hangs up
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://{HOST}:{server.server_port}/door/"
        finally:
            server.shutdown()
