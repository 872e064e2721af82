"""From the camera's and the broker's forms to changed settings.

The browser is shown an address without its secrets. A saved secret stays with its host: it is
carried over only while the scheme, the host and the port are the same.
"""

from urllib.parse import quote, unquote, urlsplit

from pydantic import ValidationError

from edgeface.address import endpoint, shown
from edgeface.errors import EdgefaceError
from edgeface.section import BadSetting, first_problem
from edgeface.settings.mqtt import PASSWORD_CREDENTIAL, MqttSettings
from edgeface.settings.schema import Settings
from edgeface.sources import is_live
from edgeface.sources.settings import check_source
from edgeface.systemd import credential

SUPERVISORS_PASSWORD = "supervisor-mqtt-password"  # a file beside the model


def same_host(one: str | None, other: str | None) -> bool:
    if not (one and other and "://" in one and "://" in other):
        return False
    return (urlsplit(one).scheme, endpoint(one)) == (urlsplit(other).scheme, endpoint(other))


def new_source(saved: str, typed: str, user: str, password: str) -> str:
    source = saved if typed == shown(saved) else typed
    try:
        check_source(source)
    except BadSetting as error:
        raise EdgefaceError(f"The camera's address {error}.") from None
    if not (is_live(source) or source.startswith("/")):
        raise EdgefaceError(
            "The camera must be a number, picamera, or an address that begins with rtsp:// or"
            " http://."
        )
    return _with_login(source, saved, user, password) if "://" in source else source


def new_substream(saved: Settings, source: str, typed: str) -> str | None:
    """On the host of the new `source` it has the same login, unless it names its own."""
    old = saved.camera.substream
    if old and typed == shown(old):
        if source == saved.source:
            return old
        if not same_host(source, saved.source):
            return None  # it is the former camera's
        shares_login = urlsplit(old).netloc == urlsplit(saved.source).netloc
        typed = old.replace(urlsplit(old).netloc, urlsplit(source).netloc, shares_login)
    if "://" not in typed:
        return typed or None
    try:
        check_source(typed)
    except BadSetting as error:
        raise EdgefaceError(f"The substream's address {error}.") from None
    return _with_login(typed, source)


def _with_login(source: str, saved: str, user: str = "", password: str = "") -> str:
    parts, old = urlsplit(source), urlsplit(saved if same_host(source, saved) else "")
    user = quote(user, safe="") or parts.username or old.username or ""
    password = quote(password, safe="") or parts.password or old.password or ""
    login = f"{user}:{password}@" if password else f"{user}@" if user else ""
    scheme, _, rest = source.partition("://")
    return f"{scheme}://{login}{parts.netloc.rpartition('@')[2]}{rest[len(parts.netloc) :]}"


def broker_user(mqtt: MqttSettings) -> str:
    return unquote(urlsplit(mqtt.url or "").username or "") or mqtt.username or ""


def broker_changes(saved: MqttSettings, typed: str, user: str, password: str) -> dict[str, object]:
    values: dict[str, object] = dict.fromkeys(("url", "username", "password", "password_file"))
    if typed:
        try:
            url = str(MqttSettings(url=typed).url)
        except ValidationError as errors:
            raise EdgefaceError(f"The broker's address {first_problem(errors)[1]}.") from None
        parts = urlsplit(url)
        user = unquote(parts.username or "") or user
        password = password or unquote(parts.password or "")
        if password and not user:
            raise EdgefaceError("A password needs a user name.")
        values |= {"url": shown(url), "username": user or None, "password": password or None}
        if user and not password:
            values |= _saved_password(saved, url)
    return {f"mqtt.{key}": value for key, value in values.items() if value != getattr(saved, key)}


def _saved_password(saved: MqttSettings, url: str) -> dict[str, object]:
    password = unquote(urlsplit(saved.url or "").password or "") or saved.password
    if same_host(url, saved.url):
        return {"password": password, "password_file": None if password else saved.password_file}
    if password or saved.password_file or credential(PASSWORD_CREDENTIAL):
        raise EdgefaceError(
            "Nothing was saved. Type the password too: the saved one never goes to a new address."
        )
    return {}
