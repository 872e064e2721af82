"""Browsers that are silent, stall or wait long. The page runs with seconds for its half minutes."""

import asyncio
import os
import socket
import subprocess
import sys
from contextlib import ExitStack, closing

import psutil
import pytest
import uvicorn

from edgeface.tasks import backups
from edgeface.web.connections import HttpConnection
from lab.rig.mosquitto import HOST, wait_for
from lab.rig.page import PASSWORD, Client, Page

IMPATIENT = """
from edgeface.web import connections, routes, site
connections.SILENCE_S, routes.PATIENCE_S, site.STANDBY_S = 2, 0.01, 1
from edgeface.cli import main
main()
"""


@pytest.fixture
def client(house):
    house.page = Page(
        house.move_in().config, house.env, PASSWORD, [sys.executable, "-c", IMPATIENT]
    )
    return Client(house.enter_context(house.page).url)


def connect(client, request=""):
    connection = socket.create_connection((HOST, int(client.url.split(":")[2][:-1])), timeout=60)
    cookie = "=".join(*client.cookies.items())
    connection.sendall(request.format(headers=f"Host: {HOST}\r\nCookie: {cookie}").encode())
    return connection


def test_silent_connections_lock_nobody_out_and_are_dropped(client):
    with ExitStack() as stack:
        silent = [stack.enter_context(connect(client, "GET /"[: n % 2 * 5])) for n in range(260)]
        assert Client(client.url).get("camera").ok
        assert [each.recv(1) for each in silent] == [b""] * 260


def test_a_stalled_upload_or_download_gives_back_its_files_and_its_process(house, client):
    (house.gallery / "Ada").mkdir(parents=True)
    (house.gallery / "Ada/long.mp4").write_bytes(os.urandom(30_000_000))
    page = psutil.Process(house.page.process.pid)
    upload = (
        "POST /add-photos HTTP/1.1\r\n{headers}\r\nContent-Length: 900000\r\nContent-Type:"
        " multipart/form-data; boundary=b\r\n\r\n--b\r\nContent-Disposition: form-data;"
        ' name="photos"; filename="a.jpg"\r\n\r\n' + "a" * 500_000
    )
    client.close()
    wait_for(lambda: len(page.net_connections()) == 1)
    before = page.num_fds()
    with connect(client, upload), connect(client, "GET /backup HTTP/1.1\r\n{headers}\r\n\r\n"):
        wait_for(page.children)
        wait_for(lambda: not page.children() and page.num_fds() <= before)


def test_a_long_action_outlasts_its_request(house, client):
    form = {"token": client.token, "id": "ada", "name": "Eva"}
    waiting = client.post("rename", form)
    assert waiting.status_code == 202
    while waiting.status_code == 202:
        waiting = client.get(waiting.headers["Refresh"].partition("url=")[2])
    assert "Ada is now Eva" in waiting.text and "Eva" in house.known


def test_a_download_goes_in_few_writes(house):
    """Each one wakes the page."""
    for _ in range(20):
        house.store([bytes(20_000)])
    with subprocess.Popen("cat", stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as page:
        before = psutil.Process().io_counters().write_count
        backups.write_zip(house.config, os.dup(page.stdin.fileno()))
        assert psutil.Process().io_counters().write_count - before < 10


def test_an_answer_s_body_does_not_wait_for_its_headers_to_be_acknowledged():
    async def begin(peer):
        (config := uvicorn.Config(print, log_config=None)).load()
        await (connection := HttpConnection(uvicorn.Server(config), peer)).begin()
        with closing(connection.transport):
            return peer.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)

    with (
        socket.create_server((HOST, 0)) as listener,
        socket.create_connection(listener.getsockname()) as browser,
    ):
        browser.sendall(b"GET")
        assert asyncio.run(begin(listener.accept()[0]))
