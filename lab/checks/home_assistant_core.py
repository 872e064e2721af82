"""A Home Assistant core with one broker and one phone. Started by home_assistant.py.

Usage: python home_assistant_core.py CONFIG_FOLDER BROKER_PORT

It keeps its states, and all that it told anybody, in seen.json. It stops on SIGTERM.
"""

import asyncio
import json
import logging
import signal
import socket
import sys
from pathlib import Path
from types import SimpleNamespace

from aiohttp import ThreadedResolver, web
from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.const import __version__
from homeassistant.helpers import aiohttp_client, device_registry
from homeassistant.setup import async_setup_component
from homeassistant.util.yaml import parse_yaml

LOOPBACK = "127.0.0.1"
PHONE = {
    "app_id": "check",
    "app_name": "check",
    "app_version": "1",
    "device_id": "phone",
    "device_name": "Phone",
    "manufacturer": "none",
    "model": "none",
    "os_name": "Android",
    "os_version": "1",
    "supports_encryption": False,
    "webhook_id": "phone",
}


class Resolver(ThreadedResolver):
    """Home Assistant's own would listen for names on the network."""

    real_close = ThreadedResolver.close


def only_loopback(event: str, arguments: tuple) -> None:
    reaches_out = event in ("socket.bind", "socket.connect", "socket.sendto")
    if reaches_out and arguments[0].family != socket.AF_UNIX:
        address = arguments[1]
        if address[0] != LOOPBACK and address != ("", 0):  # paho binds that before it connects
            raise OSError(f"The check stays on loopback, not {address}.")


async def bare_core(folder: Path) -> core.HomeAssistant:
    hass = core.HomeAssistant(str(folder))
    hass.config.skip_pip = True
    hass.config.allowlist_external_dirs = {str(folder / "media")}
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    # The web server is left out, since it would look around the network.
    hass.http = SimpleNamespace(register_view=lambda _: None)
    hass.config.components.update({"http", "file_upload", "image_upload"})
    aiohttp_client._async_make_resolver = lambda _: Resolver()
    return hass


async def register_phone(hass: core.HomeAssistant, told: list[dict]) -> str:
    """The real integration, pushing to a stand-in for the app's relay. Returns its device id."""

    async def push(request: web.Request) -> web.Response:
        sent = await request.json()
        told.append({"by": "phone", "message": sent["message"], **sent["data"]})
        return web.json_response({}, status=201)

    app = web.Application()
    app.router.add_post("/", push)
    await (runner := web.AppRunner(app)).setup()
    await web.TCPSite(runner, LOOPBACK, 0).start()
    relay = {"push_token": "none", "push_url": f"http://{LOOPBACK}:{runner.addresses[0][1]}/"}
    if not hass.config_entries.async_entries("mobile_app"):
        user = await hass.auth.async_create_user("Owner")
        registration = PHONE | {"user_id": user.id, "app_data": relay}
        await hass.config_entries.flow.async_init(
            "mobile_app", data=registration, context={"source": "registration"}
        )
    [entry] = hass.config_entries.async_entries("mobile_app")
    hass.config_entries.async_update_entry(entry, data=entry.data | {"app_data": relay})
    devices = device_registry.async_get(hass)
    return device_registry.async_entries_for_config_entry(devices, entry.entry_id)[0].id


async def add_broker(hass: core.HomeAssistant, port: int) -> None:
    flows = hass.config_entries.flow
    form = await flows.async_init("mqtt", context={"source": "user"})
    plain = {"set_client_cert": False, "set_ca_cert": "off", "transport": "tcp"}
    answers = {"broker": LOOPBACK, "port": port, "other_settings": plain}
    result = await flows.async_configure(form["flow_id"], answers)
    assert result["type"] == "create_entry", result.get("errors")


async def main(folder: Path, port: int) -> None:
    hass, told = await bare_core(folder), []

    @core.callback
    def note(event: core.Event) -> None:
        if (by := event.data["domain"]) in ("persistent_notification", "tts"):
            told.append({"by": by, "message": event.data["service_data"]["message"]})

    hass.bus.async_listen("call_service", note)
    hass.services.async_register("tts", "speak", lambda _: None)  # there is no speaker here
    for domain in ("homeassistant", "persistent_notification", "mobile_app"):
        assert await async_setup_component(hass, domain, {}), domain
    automations = (folder / "automations.yaml").read_text()
    automations = automations.replace("PHONE", await register_phone(hass, told))
    config = parse_yaml((folder / "configuration.yaml").read_text())
    config["automation"] = parse_yaml(automations)
    for domain in ("input_datetime", "automation", "mqtt"):
        assert await async_setup_component(hass, domain, config), domain
    if not hass.config_entries.async_entries("mqtt"):
        await add_broker(hass, port)
    await hass.async_start()

    stop = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    while not stop.is_set():
        everything = hass.states.async_all()
        seen = {
            "version": __version__,
            "states": {each.entity_id: each.state for each in everything},
            "serials": [each.serial_number for each in device_registry.async_get(hass).devices],
            "told": told,
        }
        (folder / "draft").write_text(json.dumps(seen))
        (folder / "draft").replace(folder / "seen.json")
        await asyncio.sleep(0.1)
    await hass.async_stop()


sys.addaudithook(only_loopback)
logging.basicConfig(level=logging.WARNING)
logging.getLogger("homeassistant.components.camera.img_util").disabled = True  # no camera is used
asyncio.run(main(Path(sys.argv[1]), int(sys.argv[2])))
