"""Accepting connections, and dropping those that keep the page waiting."""

import asyncio
import socket
import time
from contextlib import suppress

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from edgeface import systemd

MAX_CONNECTIONS = 200
SILENCE_S = 30.0
TLS_HANDSHAKE = b"\x16"  # its first byte


class HttpConnection(H11Protocol):
    def __init__(self, server: uvicorn.Server, peer: socket.socket) -> None:
        super().__init__(server.config, server.server_state, {})
        self.peer, self._progress_s = peer, time.monotonic()

    def silence_s(self) -> float:
        """For how long the page has waited for the browser to send or to read."""
        cycle = self.cycle
        if cycle and not (cycle.response_complete or cycle.more_body or self.flow.write_paused):
            self._progress_s = time.monotonic()
        return time.monotonic() - self._progress_s

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self.cycle and not self.cycle.response_complete:  # trickling headers do not count
            self._progress_s = time.monotonic()

    def resume_writing(self) -> None:
        super().resume_writing()
        self._progress_s = time.monotonic()

    async def begin(self) -> None:
        """The first byte says whether it is HTTPS. The app sends plain HTTP on to that."""
        loop, readable = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(self.peer, readable.set)
        await readable.wait()
        loop.remove_reader(self.peer)
        try:
            # asyncio leaves this out for an accepted socket, and each body would wait 40 ms.
            self.peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            is_tls = self.peer.recv(1, socket.MSG_PEEK) == TLS_HANDSHAKE
            context = self.config.ssl if is_tls else None
            await loop.connect_accepted_socket(lambda: self, self.peer, ssl=context)
        except OSError:
            self.peer.close()


class Connections:
    def __init__(self, server: uvicorn.Server) -> None:
        self._server = server
        self._open: dict[HttpConnection, asyncio.Task[None]] = {}

    async def serve(self, listener: socket.socket) -> None:
        self._server.config.load()
        listener.setblocking(False)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._accept(listener))
            tasks.create_task(self._server.main_loop())  # which keeps the Date header fresh
            while True:
                await asyncio.sleep(SILENCE_S / 10)
                systemd.notify("WATCHDOG=1")
                self._drop_the_silent()

    async def _accept(self, listener: socket.socket) -> None:
        while True:
            try:
                peer = (await asyncio.get_running_loop().sock_accept(listener))[0]
            except OSError:  # such as when there is no descriptor left
                await asyncio.sleep(1)
                continue
            connection = HttpConnection(self._server, peer)
            self._open[connection] = asyncio.create_task(connection.begin())
            self._drop_the_silent()
            await asyncio.sleep(0)  # a flood must not starve the others

    def _drop_the_silent(self) -> None:
        """Beyond the limit, the longest silent make way, so that nobody can lock the owner out."""
        self._open = {each: task for each, task in self._open.items() if each.peer.fileno() >= 0}
        for rank, connection in enumerate(sorted(self._open, key=HttpConnection.silence_s)):
            if rank >= MAX_CONNECTIONS or connection.silence_s() > SILENCE_S:
                with suppress(OSError):
                    connection.peer.shutdown(socket.SHUT_RDWR)
