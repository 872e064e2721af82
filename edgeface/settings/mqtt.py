"""The settings that say where, and as which door, to publish."""

import re
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidatorFunctionWrapHandler, field_validator, model_validator

from edgeface.address import BROKER_PORTS
from edgeface.section import Section, require, require_url

OTHER_SCHEMES = {"tcp": "mqtt", "ssl": "mqtts", "tls": "mqtts"}  # as other MQTT programs write them
MAX_PAUSE_HOURS = 24
PASSWORD_CREDENTIAL = "edgeface.mqtt-password"
BARE_HOST = r"([^/]*@)?([\w.-]+|\[[\w:.%]+\])(?P<port>:\d+)?/?"


class MqttSettings(Section):
    url: str | None = Field(
        default=None,
        repr=False,
        description="The broker: `mqtt://HOST:1883`, or `mqtts://HOST:8883` for verified TLS."
        " A bare host and `tcp://` mean `mqtt://`; `ssl://`, `tls://` and a bare `HOST:8883` mean"
        " `mqtts://`. Without it, events are only printed.",
    )
    username: str | None = Field(default=None, description="The login at the broker.")
    password: str | None = Field(
        default=None, repr=False, description="Its password, in single quotes."
    )
    password_file: Path | None = Field(
        default=None,
        description="A file that holds the password instead. With neither, the systemd credential"
        " `edgeface.mqtt-password` is used if there is one.",
    )
    ca_file: Path | None = Field(
        default=None,
        description="The authority that signed the broker's certificate, in place of the system's"
        " list.",
    )
    cert_file: Path | None = Field(default=None, description="A client certificate, in PEM form.")
    key_file: Path | None = Field(
        default=None, description="Its unencrypted key, unless `cert_file` holds that too."
    )

    @field_validator("url")
    @classmethod
    def _with_our_scheme(cls, url: str | None) -> str | None:
        if url is None:
            return None
        if bare := re.fullmatch(BARE_HOST, url):
            return f"{'mqtts' if bare['port'] == ':8883' else 'mqtt'}://{url}"
        scheme, separator, rest = url.partition("://")
        return OTHER_SCHEMES.get(scheme.lower(), scheme) + separator + rest

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.url is None:
            return self
        require_url(self.url, "url", BROKER_PORTS)
        encrypted = self.url.lower().startswith("mqtts:")
        require(
            encrypted or not (self.ca_file or self.cert_file),
            "url",
            "must begin with mqtts:// when a certificate is set, or it would not be used",
        )
        require(self.cert_file or not self.key_file, "key_file", "needs a cert_file")
        require(not (self.password and self.password_file), "password", "excludes password_file")
        has_login = self.username or "@" in self.url
        require(has_login or not self.password, "password", "needs a username")
        require(has_login or not self.password_file, "password_file", "needs a username")
        return self


class HomeAssistantSettings(Section):
    discovery: bool = Field(
        default=True, description="Announce the door, so that its entities appear by themselves."
    )
    prefix: str = Field(
        default="homeassistant", description="The discovery prefix of the MQTT integration."
    )
    snapshot: bool | Literal["scene"] = Field(
        default=False,
        description="Send a picture of each announced visit over MQTT: `true` or `face` for the"
        " face, `scene` for all that the camera sees, also outside `camera.zone`.",
    )
    pause_switch: bool = Field(
        default=False,
        description="Offer a switch that pauses the door. Whoever may publish to its topic can"
        " then stop the door from looking.",
    )
    pause_hours: float = Field(
        default=4.0, gt=0, le=MAX_PAUSE_HOURS, description="A pause ends by itself after this long."
    )

    @field_validator("snapshot", mode="wrap")
    @classmethod
    def _face_or_scene(cls, given: object, validate: ValidatorFunctionWrapHandler) -> object:
        word = given.lower() if isinstance(given, str) else given
        try:
            return True if word == "face" else validate(word)
        except ValueError:
            raise ValueError("should be false, true, face or scene") from None

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(
            re.fullmatch(r"[\w/-]{0,200}\w", self.prefix),
            "prefix",
            "must be a topic such as homeassistant, without wildcards or a final /",
        )
        return self


class RingSettings(Section):
    enabled: bool = Field(
        default=False,
        description="Take any message on `edgeface/<device>/ring` for a ring of the bell, and say"
        " who is there.",
    )
    watch_s: float | None = Field(
        default=None,
        ge=1,
        le=600,
        description="For a doorbell on a battery: contact the camera only for this long after a"
        " ring. Unset, it is watched all the time.",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.enabled or not self.watch_s, "watch_s", "needs `enabled: true` beside it")
        return self


class PublisherSettings(Section):
    """The part of the whole settings that publishing needs."""

    device: str = Field(
        default="front-door",
        description="This door's id in events, topics and Home Assistant. Each door needs its own.",
    )
    mqtt: MqttSettings = Field(default_factory=MqttSettings)
    home_assistant: HomeAssistantSettings = Field(default_factory=HomeAssistantSettings)
    ring: RingSettings = Field(default_factory=RingSettings)

    @property
    def page_url(self) -> str | None:
        return None

    @model_validator(mode="after")
    def _check_device(self) -> Self:
        require(
            re.fullmatch(r"[A-Za-z0-9_-]{1,64}", self.device),
            "device",
            "must be 1 to 64 plain letters, digits, - or _, such as front-door",
        )
        return self
