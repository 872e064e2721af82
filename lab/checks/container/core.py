"""Home Assistant with its frontend, its ingress and some cameras, behind the stand-in Supervisor.

Usage, in Home Assistant's Python: python core.py FOLDER. It reads setup.json there, and once it
runs it writes logins.json. Of the integration `hassio`, only the parts for panels are set up.
"""

import asyncio
import json
import logging
import os
import sys
from pathlib import Path
from types import MappingProxyType

from aiohasupervisor.models import IngressPanel
from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.components import frontend
from homeassistant.components.hassio import addon_panel, ingress, websocket_api
from homeassistant.setup import async_setup_component
from supervisor import ADDRESS, SLUG, Supervisor

URL = "http://127.0.0.1:8123"
FOLDER = Path(sys.argv[1])


def setup():
    return json.loads((FOLDER / "setup.json").read_text())


async def add_entry(hass, domain, title, version, data, options):
    entry = config_entries.ConfigEntry(
        **{"domain": domain, "title": title, "data": data, "options": options, "source": "user"},
        **{"version": version, "minor_version": 1, "unique_id": None, "subentries_data": None},
        discovery_keys=MappingProxyType({}),
    )
    await hass.config_entries.async_add(entry)


async def log_in(hass, name, group):
    user = await hass.auth.async_create_user(name, group_ids=[group])
    refresh = await hass.auth.async_create_refresh_token(user, client_id=f"{URL}/")
    token = hass.auth.async_create_access_token(refresh)
    return {"user": user.id, "access_token": token, "refresh_token": refresh.token}


async def main():
    os.environ.update(SUPERVISOR=ADDRESS, SUPERVISOR_TOKEN="of Home Assistant itself")
    hass = core.HomeAssistant(str(FOLDER))
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [{"type": "homeassistant"}], [])
    done = ["user", "core_config", "analytics", "integration"]
    (FOLDER / ".storage").mkdir(exist_ok=True)
    (FOLDER / ".storage/onboarding").write_text(json.dumps({"version": 4, "data": {"done": done}}))
    (FOLDER / "configuration.yaml").touch()
    for domain in ("homeassistant", "frontend", "automation", "stream", "persistent_notification"):
        assert await async_setup_component(hass, domain, {"stream": {}}), domain
    websocket_api.async_load_websocket_api(hass)
    ingress.async_setup_ingress_view(hass)
    frontend.async_register_built_in_panel(hass, "app")
    manifest = setup()["manifest"]
    panel = IngressPanel(manifest["name"], manifest["panel_icon"], manifest["panel_admin"], True)
    addon_panel._register_panel(hass, SLUG, panel)
    await add_entry(hass, "mqtt", "Broker", 2, setup()["own_broker"], {})
    for title, addresses in setup()["cameras"].items():
        usual = {"content_type": "image/jpeg", "advanced": {"framerate": 10, "verify_ssl": False}}
        await add_entry(hass, "generic", title, 2, {}, usual | addresses)
    logins = {
        "owner": await log_in(hass, "Owner", "system-admin"),
        "guest": await log_in(hass, "Guest", "system-users"),
    }
    own = await hass.auth.async_create_system_user("Supervisor", group_ids=["system-admin"])
    token = hass.auth.async_create_access_token(await hass.auth.async_create_refresh_token(own))
    await hass.async_start()
    await Supervisor(setup, URL, token).start()
    await asyncio.sleep(1)  # its web server starts in the background
    (FOLDER / "logins.json").write_text(json.dumps(logins))
    await asyncio.Event().wait()


logging.basicConfig(level=logging.WARNING)
logging.getLogger("homeassistant.components.camera.img_util").disabled = True  # it scales nothing
asyncio.run(main())
