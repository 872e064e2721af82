"""A Supervisor on loopback, with a made-up Home Assistant. The lab has the real one."""

import json
import threading

import pytest
from websockets.datastructures import Headers
from websockets.http11 import Response
from websockets.sync.server import serve

from lab import needs
from lab.rig.mosquitto import HOST
from tests.web.conftest import house  # noqa: F401

TOKEN = "0f1e-the-supervisors-token"
USERS = {"owner": "system-admin", "other-admin": "system-admin", "guest": "system-users"}


class Supervisor:
    """`answers` has, by path, a status, bytes, anything for JSON, or a function of the query."""

    def __init__(self):
        self.answers, self.asked = {"/services/mqtt": 400, "/core/api/states": []}, []
        self.users, self.blueprints, self.streams = dict(USERS), {}, {}

    def get(self, _, request):
        path, _, query = request.path.partition("?")
        if path == "/core/websocket":
            return None
        self.asked.append(path)
        is_the_app = request.headers.get("Authorization") == f"Bearer {TOKEN}"
        answer = self.answers.get(path, 404) if is_the_app else 401
        answer = answer(query) if callable(answer) else answer
        status, body = (answer, b"") if isinstance(answer, int) else (200, answer)
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        return Response(status, "", Headers({"Location": "/elsewhere"}), body)

    def talk(self, app):
        app.send('{"type": "auth_required"}')
        assert json.loads(app.recv())["access_token"] == TOKEN
        app.send('{"type": "auth_ok"}')
        result = self._result(**json.loads(app.recv()))
        outcome = {"error": {"code": result}} if isinstance(result, str) else {"result": result}
        app.send(json.dumps({"success": "result" in outcome, **outcome}))

    def _result(self, type, path=None, entity_id=None, **fields):
        if type == "camera/stream":
            return self.streams.get(entity_id, "start_stream_failed")
        if type == "config/auth/list":
            usual = {"is_owner": False, "is_active": True}
            return [usual | {"id": id, "group_ids": [group]} for id, group in self.users.items()]
        if path in self.blueprints and not fields["allow_override"]:
            return "already_exists"
        self.blueprints[path] = fields["yaml"]
        return {}


@pytest.fixture
def supervisor(monkeypatch, tmp_path):
    """With it, this process and its children are in an app."""
    stand_in = Supervisor()
    with serve(stand_in.talk, HOST, 0, process_request=stand_in.get) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("SUPERVISOR", f"{HOST}:{server.socket.getsockname()[1]}")
        monkeypatch.setenv("SUPERVISOR_TOKEN", TOKEN)
        monkeypatch.setenv("EDGEFACE_CONTAINER", "1")
        monkeypatch.setenv("EDGEFACE_BLUEPRINTS", str(needs.ROOT / "blueprints"))
        monkeypatch.setenv("RUNTIME_DIRECTORY", str(tmp_path / "run"))
        yield stand_in
