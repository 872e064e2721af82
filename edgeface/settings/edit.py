"""Changing values in the settings file, and leaving every other character of it as it is.

A library that rewrites YAML would refuse what our reader takes: a section twice, tabs, no-break
spaces. So the reader says where each value stands, and only that stretch is replaced.
"""

import json
import os
import re
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from edgeface.errors import EdgefaceError
from edgeface.files import replacing, write_private
from edgeface.section import first_problem
from edgeface.settings.schema import Settings, load_settings
from edgeface.settings.text import Loader

SECRET_KEYS = {"source", "camera.substream", "mqtt.url", "mqtt.password"}
NO_CAMERA = "/dev/v4l/by-id/choose-a-camera"
Entry = tuple[yaml.Node, yaml.Node]


class BadValue(EdgefaceError):
    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"Nothing was saved: {key} {problem}.")
        self.key, self.problem = key, problem


def with_changes(settings: Settings, changes: Mapping[str, object]) -> Settings:
    """Keys are dotted, and None brings back the default."""
    values = settings.model_dump()
    for dotted, value in changes.items():
        section, _, key = dotted.rpartition(".")
        place = values[section] if section else values
        place[key] = value
        if value is None:
            del place[key]
    try:
        return Settings.model_validate(values)
    except ValidationError as errors:
        raise BadValue(*first_problem(errors)) from None


def save_changes(config: Path, changes: Mapping[str, object]) -> None:
    expected, content = with_changes(load_settings(config), changes), config.read_bytes()
    encoding = yaml.reader.Reader(content).encoding or "utf-8"
    text = content.decode(encoding)
    for key, value in changes.items():
        text = edited(text, key, value)
    content, target = text.encode(encoding), config.resolve()
    try:
        if _as_read(content, config.absolute().parent) != expected:
            raise EdgefaceError(
                "Nothing was saved: the settings file is written in a way that the page cannot"
                " change safely, such as with aliases. Edit it by hand."
            )
        old = target.stat()
        with replacing(target) as file:
            file.write(content)
            hidden = 0o007 if SECRET_KEYS & changes.keys() else 0
            os.fchmod(file.fileno(), old.st_mode & 0o777 & ~hidden)
            # Only root may give a file away, and the unit's system call filter refuses any chown.
            with suppress(PermissionError):
                os.fchown(file.fileno(), old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
    except OSError as error:
        raise EdgefaceError(
            f"Nothing was saved: the page cannot write the settings ({error.strerror})."
        ) from None


def save_another_door(config: Path, device: str, first: Settings) -> None:
    """It shares all but the first door's name, camera and page."""
    shared = {"model", "mqtt", "home_assistant", "visits"}
    values = first.model_dump(mode="json", include=shared, exclude_defaults=True)
    values = {"device": device, "source": NO_CAMERA} | values
    write_private(config, yaml.safe_dump(values, sort_keys=False, allow_unicode=True).encode())


def edited(text: str, dotted: str, value: object) -> str:
    root = yaml.compose(text, Loader)
    name, _, inner = dotted.partition(".")
    sections = _entries(root, name)
    found = [each for _, node in sections for each in _entries(node, inner)] if inner else sections
    if found:
        return _replaced(text, *found[0], None if value is None else _as_yaml(value))
    if value is None:
        return text
    line = f"{inner or name}: {_as_yaml(value)}"
    for key, node in sections:
        if isinstance(node, yaml.MappingNode):
            return _appended(text, node, line)
        if not _is_flow(root):  # a heading with nothing under it but comments
            text = _replaced(text, key, node, "")
            return _after_line(text, key.end_mark.index, " " * (key.start_mark.column + 2) + line)
    if isinstance(root, yaml.MappingNode) and root.flow_style:
        return _appended(text, root, f"{name}: {{{line}}}" if inner else line)
    indent = " " * root.value[0][0].start_mark.column if isinstance(root, yaml.MappingNode) else ""
    lines = [f"{name}:", f"  {line}"] if inner else [line]
    ending = _newline(text)
    return ending.join([text.rstrip("\r\n"), "", *(indent + each for each in lines), ""])


def _as_read(content: bytes, folder: Path) -> Settings | None:
    """In the file's own folder, where its relative paths start."""
    with tempfile.NamedTemporaryFile(dir=folder, prefix=".edgeface-") as trial:
        trial.write(content)
        trial.flush()
        try:
            return load_settings(Path(trial.name))
        except EdgefaceError:
            return None


def _as_yaml(value: Any) -> str:
    if not isinstance(value, str):
        return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)
    is_word = re.fullmatch(r"[a-z0-9][a-z0-9-]*", value) and value != "null"
    return value if is_word else "'" + value.replace("'", "''") + "'"


def _entries(node: yaml.Node | None, name: str) -> list[Entry]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return [(key, value) for key, value in pairs if key.value == name]


def _is_flow(node: yaml.Node | None) -> bool:
    return isinstance(node, yaml.CollectionNode) and bool(node.flow_style)


def _end(node: yaml.Node) -> int:
    """A block's own end mark lies beyond the comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return _end(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])
    return node.end_mark.index


def _replaced(text: str, key: yaml.Node, node: yaml.Node, value: str | None) -> str:
    start, end = key.end_mark.index, _end(node)
    is_text = isinstance(node, yaml.ScalarNode)
    comments = re.findall(r"#.*", text[start : node.start_mark.index if is_text else end])
    before, after = text[: key.start_mark.index].rstrip(" "), text[end:].lstrip(" ")
    if value is None and not comments and before[-1:] in "\n" and after[:1] in "\r\n":
        return before + after.partition("\n")[2]
    text = f"{text[:start]}: {value or ''}".rstrip(" ") + text[end:]
    for comment in reversed(comments):
        text = _after_line(text, start, " " * key.start_mark.column + comment.rstrip("\r"))
    return text


def _appended(text: str, mapping: yaml.MappingNode, line: str) -> str:
    if mapping.flow_style:
        inside = text.index("{", mapping.start_mark.index) + 1
        return text[:inside] + line + ", " * bool(mapping.value) + text[inside:]
    return _after_line(text, _end(mapping), " " * mapping.value[0][0].start_mark.column + line)


def _after_line(text: str, index: int, line: str) -> str:
    end = index + len(re.split(r"[\r\n]", text[index:], maxsplit=1)[0])
    return text[:end] + _newline(text) + line + text[end:]


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
