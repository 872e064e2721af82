"""A link on loopback between one client and its broker, which can be slow, old or cut."""

import contextlib
import select
import socket
import socketserver
import threading
import time

from lab.rig.mosquitto import HOST

UNACCEPTABLE_VERSION = b"\x20\x02\x00\x01"


class Relay(socketserver.ThreadingTCPServer):
    """With `to_version_5`, it gives that answer to MQTT 5 and hangs up, as an older broker does."""

    daemon_threads = True

    def __init__(self, port, to_version_5=None, bytes_per_s=float("inf")):
        super().__init__((HOST, 0), _Link)
        self.broker_port, self.to_version_5, self.bytes_per_s = port, to_version_5, bytes_per_s
        self.url = f"mqtt://{HOST}:{self.server_address[1]}"
        self.is_cut = False
        self.bytes_to_client = 0
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.is_cut = True
        self.shutdown()
        self.server_close()


class _Link(socketserver.BaseRequestHandler):
    def handle(self):
        relay, client = self.server, self.request
        with contextlib.suppress(OSError):
            if relay.to_version_5 is not None and b"MQTT\5" in client.recv(16, socket.MSG_PEEK):
                client.recv(65536)
                client.sendall(relay.to_version_5)
                return
            with socket.create_connection((HOST, relay.broker_port)) as broker:
                for each in (client, broker):
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._pass_on(client, broker)

    def _pass_on(self, client, broker):
        relay = self.server
        while not relay.is_cut:
            for source in select.select([client, broker], [], [], 0.02)[0]:
                if not (data := source.recv(16384)):
                    return
                if source is broker:
                    relay.bytes_to_client += len(data)
                    client.sendall(data)
                else:
                    time.sleep(len(data) / relay.bytes_per_s)
                    broker.sendall(data)
