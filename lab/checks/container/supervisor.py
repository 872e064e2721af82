"""A stand-in for the Supervisor, in front of Home Assistant. It runs in that one's Python.

Its ingress and its proxy behave as home-assistant/supervisor's did in August 2026.
"""

import dataclasses
import enum
import secrets

import aiohttp
from aiohasupervisor.models import InstalledAddonComplete
from aiohttp import web

ADDRESS, APP_ADDRESS, SLUG = "172.30.32.2", "172.30.33.1", "local_edgeface"
MAX_BODY_BYTES = 16 * 2**20
HOP_BY_HOP = {"content-length", "content-encoding", "transfer-encoding"}


def ok(**data):
    return web.json_response({"result": "ok", "data": data})


class Supervisor:
    """`setup` has the app's `manifest` and `token`, and the `mqtt` service once there is one."""

    def __init__(self, setup, core_url, core_token):
        self._setup, self._core_url, self._core_token = setup, core_url, core_token
        self._users = {}  # by ingress session
        self._path = secrets.token_urlsafe()
        connector = aiohttp.TCPConnector(local_addr=(ADDRESS, 0))
        self._client = aiohttp.ClientSession(connector=connector)

    async def start(self):
        app = web.Application(client_max_size=MAX_BODY_BYTES)
        app.router.add_get("/services/mqtt", self.broker)
        app.router.add_get("/core/websocket", self.websocket)
        app.router.add_get("/core/api/{path:.+}", self.core)
        app.router.add_get(f"/addons/{SLUG}/info", self.app_info)
        app.router.add_post("/ingress/session", self.new_session)
        app.router.add_post("/ingress/validate_session", self.validate_session)
        app.router.add_route("*", f"/ingress/{self._path}/{{path:.*}}", self.ingress)
        await (runner := web.AppRunner(app)).setup()
        await web.TCPSite(runner, ADDRESS, 80).start()

    def _require_the_app(self, request):
        if request.headers.get("Authorization") != f"Bearer {self._setup()['token']}":
            raise web.HTTPUnauthorized

    async def broker(self, request):
        self._require_the_app(request)
        assert "mqtt:want" in self._setup()["manifest"]["services"]
        if not (mqtt := self._setup().get("mqtt")):
            return web.json_response({"result": "error"}, status=400)
        return ok(**mqtt, ssl=False, protocol="3.1.1")

    async def core(self, request):
        self._require_the_app(request)
        assert self._setup()["manifest"]["homeassistant_api"]
        url = f"{self._core_url}/api/{request.match_info['path']}"
        headers = {"Authorization": f"Bearer {self._core_token}"}
        async with self._client.get(url, params=request.query, headers=headers) as answer:
            body = await answer.read()  # whole, which is why no endless answer gets through
            return web.Response(body=body, status=answer.status, content_type=answer.content_type)

    async def websocket(self, request):
        await (app := web.WebSocketResponse()).prepare(request)
        await app.send_json({"type": "auth_required"})
        assert (await app.receive_json())["access_token"] == self._setup()["token"]
        async with self._client.ws_connect(f"{self._core_url}/api/websocket") as core:
            await core.receive()
            await core.send_json({"type": "auth", "access_token": self._core_token})
            await app.send_str(await core.receive_str())
            async for message in app:
                await core.send_str(message.data)
                await app.send_str(await core.receive_str())
        return app

    async def app_info(self, _):
        """Home Assistant's client wants some seventy facts, of which the panel uses five."""
        facts = {}
        for field in dataclasses.fields(InstalledAddonComplete):
            is_choice = isinstance(field.type, enum.EnumType)
            name = field.metadata.get("alias") or field.name
            facts[name] = next(iter(field.type)).value if is_choice else []
            for kind, blank in (("dict[", {}), ("<class 'bool", False), ("<class 'int", 0)):
                facts[name] = blank if str(field.type).startswith(kind) else facts[name]
            facts[name] = None if str(field.type).endswith("None") else facts[name]
        manifest, url = self._setup()["manifest"], f"/api/hassio_ingress/{self._path}/"
        facts |= {key: manifest[key] for key in ("name", "version", "description", "ingress")}
        facts |= {"slug": SLUG, "state": "started", "ingress_url": url, "ip_address": APP_ADDRESS}
        return ok(**facts | {"log_format": "plain"})

    async def new_session(self, request):
        self._users[session := secrets.token_hex()] = (await request.json())["user_id"]
        return ok(session=session)

    async def validate_session(self, _):
        return ok()

    async def ingress(self, request):
        if not (user := self._users.get(request.cookies.get("ingress_session"))):
            raise web.HTTPUnauthorized
        manifest = self._setup()["manifest"]
        headers = {k: v for k, v in request.headers.items() if k.lower() not in HOP_BY_HOP}
        streams = request.method == "POST" and manifest.get("ingress_stream")
        try:
            answer = await self._client.request(
                request.method,
                f"http://{APP_ADDRESS}:{manifest['ingress_port']}/{request.match_info['path']}",
                params=request.query,
                headers=headers | {"X-Remote-User-Id": user},
                data=request.content if streams else await request.read(),
                allow_redirects=False,
                skip_auto_headers={"Content-Type"},
            )
        except aiohttp.ClientError:
            raise web.HTTPBadGateway from None
        headers = {k: v for k, v in answer.headers.items() if k.lower() not in HOP_BY_HOP}
        headers["content-type"] = answer.content_type  # without its charset
        return web.Response(body=await answer.read(), status=answer.status, headers=headers)
