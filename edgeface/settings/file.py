"""Reading the YAML file. Messages name the line and the key, and never quote a value."""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Generic, TypeVar

import yaml
from pydantic import ValidationError

from edgeface.errors import EdgefaceError
from edgeface.section import Section, first_problem
from edgeface.settings.text import (
    QUOTE_HINT,
    BadLine,
    Loader,
    is_unset,
    line_of,
    rest_of_line,
    text_of,
)
from edgeface.sources import is_live

MAX_BYTES = 64_000
MAX_BAD_LINES = 20
MAX_ROW = 16  # or aliases could multiply a long list by itself
FENCE_HINT = "Delete the lines that begin with ```, which were copied along with an example."
Schema = TypeVar("Schema", bound=Section)


class BadFile(EdgefaceError):
    def __init__(self, message: str, first_line: int) -> None:
        super().__init__(message)
        self.first_line = first_line


def read_settings(path: Path, schema: type[Schema]) -> Schema:
    return _parsed(_content(path), path, schema)


def salvage_settings(path: Path, schema: type[Schema]) -> tuple[Schema | None, bool]:
    """What the file says without its bad lines, and whether it had none."""
    lines = _content(path).split(b"\n")
    for dropped in range(MAX_BAD_LINES):
        try:
            return _parsed(b"\n".join(lines), path, schema), not dropped
        except BadFile as error:
            del lines[min(error.first_line, len(lines)) - 1 : error.first_line]
        except EdgefaceError:
            break
    return None, False


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise EdgefaceError(f"The settings file {path} cannot be read: {error.strerror}.") from None


def _parsed(content: bytes, path: Path, schema: type[Schema]) -> Schema:
    if len(content) > MAX_BYTES:
        raise EdgefaceError(f"{path} is over {MAX_BYTES // 1000} kB: it is not a settings file.")
    try:
        return _Reader(schema, path.absolute().parent).parse(content)
    except BadLine as error:
        raise BadFile(f"{path}, line {error.args[0]}: {error.args[1]}", error.args[0]) from None
    except yaml.MarkedYAMLError as error:  # its own text quotes the line, which may be a password
        lines = sorted({mark.line + 1 for mark in (error.context_mark, error.problem_mark) if mark})
        where = f"line {lines[0]}" if len(lines) == 1 else f"lines {lines[0]} to {lines[1]}"
        hint = FENCE_HINT if re.search(rb"(?m)^```", content) else QUOTE_HINT
        # The context of these is where they began, which is seldom the line at fault.
        at_fault = lines[-1] if re.search("block|document", error.context or "") else lines[0]
        raise BadFile(f"{path}, {where}: this is not valid YAML. {hint}", at_fault) from None
    except yaml.reader.ReaderError as error:
        # It counts bytes up to one that it cannot decode, but letters up to one that it forbids.
        text = content.decode("utf-8" if error.encoding == "unicode" else "latin-1", "replace")
        line = 1 + text.count("\n", 0, error.position)
        problem = "this is not plain text in UTF-8. Save it again as UTF-8."
        raise BadFile(f"{path}, line {line}: {problem}", line) from None
    except RecursionError:
        raise EdgefaceError(f"{path} is nested too deeply to be a settings file.") from None


def all_keys(schema: type[Section], prefix: str = "") -> Iterator[str]:
    for name in schema.model_fields:
        yield prefix + name
        if section := subsection(schema, name):
            yield from all_keys(section, f"{name}.")


def subsection(schema: type[Section], name: str) -> type[Section] | None:
    factory = schema.model_fields[name].default_factory
    return factory if isinstance(factory, type) and issubclass(factory, Section) else None


class _Reader(Generic[Schema]):
    def __init__(self, schema: type[Schema], folder: Path) -> None:
        self._schema, self._folder = schema, folder
        self._lines: dict[str, int] = {}

    def parse(self, content: bytes) -> Schema:
        # Values stay text until the schema says what they are: YAML would turn 0123 into 83.
        root = yaml.compose(content, Loader)
        values = self._section(root, self._schema, "") if root and not is_unset(root) else {}
        try:
            return self._schema.model_validate(values)
        except ValidationError as errors:
            key, problem = first_problem(errors)
        line = self._lines.get(key) or self._lines.get(key.partition(".")[0], 1)
        problem = problem.replace("a valid tuple", "a list, in square brackets")
        raise BadLine(line, f"{key} {problem}.")

    def _section(self, node: yaml.Node, schema: type[Section], prefix: str) -> dict[str, Any]:
        fields = schema.model_fields
        if not isinstance(node, yaml.MappingNode):
            what = f"{prefix[:-1]} should have indented" if prefix else "the file should have"
            example = f"'{next(iter(fields))}: ...'"
            raise BadLine(line_of(node), f"{what} lines such as {example}. {QUOTE_HINT}")
        values: dict[str, Any] = {}
        for key_node, value in node.value:
            name = key_node.value if isinstance(key_node, yaml.ScalarNode) else ""
            key, line = prefix + name, line_of(key_node)
            if name not in fields:
                if node.flow_style and is_unset(value) and name.partition(":")[0] not in fields:
                    # It may be the rest of a password, so it is not quoted.
                    raise BadLine(line, f"a value is cut off at a comma. {QUOTE_HINT}")
                raise BadLine(line, _unknown(prefix, name, all_keys(self._schema)))
            section = subsection(schema, name)
            if key in self._lines and not section:
                raise BadLine(line, f"{key} is already set on line {self._lines[key]}. Keep one.")
            self._lines[key] = line
            if name == "password" and re.match(r":\s+[#&]\S", rest_of_line(key_node)):
                raise BadLine(line, f"{key} begins with a sign that YAML swallows, so quote it.")
            if is_unset(value):
                continue
            if section:  # a block pasted from the manual adds to the one that is there
                values[name] = values.get(name, {}) | self._section(value, section, f"{key}.")
            elif isinstance(value, yaml.SequenceNode):
                values[name] = [_row(item, key) for item in value.value]
            else:
                values[name] = text = text_of(value, key)
                is_source = key in ("source", "camera.substream")
                is_file = is_source and not is_live(text) and not re.match(r"\w+:", text)
                if is_file or fields[name].annotation in (Path, Path | None):
                    path = Path(text).expanduser() if text[:2] == "~/" else text
                    values[name] = str(self._folder / path)
        return values


def _row(node: yaml.Node, key: str) -> str | list[str]:
    """An item of a list, which may be a short list itself, such as a rectangle."""
    if isinstance(node, yaml.SequenceNode) and len(node.value) <= MAX_ROW:
        return [text_of(item, key) for item in node.value]
    return text_of(node, key)


def _unknown(prefix: str, name: str, keys: Iterator[str]) -> str:
    word = re.split(r"[^\w.-]", name.strip())[0][:40]  # what follows may be a password

    def likeness(key: str) -> float:
        whole = difflib.SequenceMatcher(None, prefix + word.lower(), key).ratio()
        last = difflib.SequenceMatcher(None, word.lower(), key.rpartition(".")[2]).ratio()
        return max(last, whole if "." in word else 0) + 0.1 * key.startswith(prefix or "?")

    aliases = {"host": "mqtt.url", "broker": "mqtt.url", "port": "mqtt.url", "server": "mqtt.url"}
    nearest = aliases.get(word.lower()) or max(keys, key=likeness)
    section, _, last = nearest.rpartition(".")
    place = f"indented under {section}" if section else "not indented"
    advice = f"{nearest}." if nearest == prefix + last != prefix + word else f"{last}, {place}."
    odd = " Its line has a stray or invisible character." if word != name else ""
    return f"{prefix}{word} is not a setting.{odd} The nearest is {advice}"
