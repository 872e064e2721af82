"""YAML as people type and paste it: what they meant, or else a message that names the cause."""

import logging
import re

import yaml

log = logging.getLogger(__name__)

YAML_TAG = "tag:yaml.org,2002:"
QUOTE_HINT = (
    "Indent with spaces, put a space after each colon, and put odd values in straight 'quotes'."
)
OTHER_SPACES = frozenset("\t\xa0\u2002\u2003\u2007\u2009\u200a\u202f\u3000")
LAST_SECRET = r"(?i)(pass\w*|pwd?|token|key)=[^/&]*$"  # in a URL
CURLY_QUOTE = "[\u2018-\u201f\xab\xbb\u2039\u203a\xb4]"


class BadLine(Exception):
    """Its arguments are the line number and the problem."""


class Loader(yaml.SafeLoader):
    """Between values, what looks like a space is one. Inside a value, it stays what it is."""

    def peek(self, index: int = 0) -> str:
        character = super().peek(index)
        return " " if character in OTHER_SPACES else character


def line_of(node: yaml.Node) -> int:
    return node.start_mark.line + 1


def rest_of_line(node: yaml.Node) -> str:
    return (node.end_mark.buffer or "")[node.end_mark.pointer :].partition("\n")[0]


def is_unset(node: yaml.Node) -> bool:
    return node.tag == f"{YAML_TAG}null" or (node.tag == f"{YAML_TAG}str" and node.value == "")


def text_of(node: yaml.Node, key: str) -> str:
    line = line_of(node)
    if not isinstance(node, yaml.ScalarNode):
        raise BadLine(line, f"{key} should be a single value. {QUOTE_HINT}")
    text = node.value
    if not node.tag.startswith(YAML_TAG):
        raise BadLine(line, f"{key} begins with !. Tags such as !secret are not read; quote it.")
    if re.search("[\x00-\x1f\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]", text):
        raise BadLine(line, f"{key} has a line break, a tab or an invisible character in it.")
    if {text[:1], text[-1:]} & OTHER_SPACES:
        raise BadLine(line, f"{key} has a no-break space just inside its quotes. Delete it.")
    if not node.style:
        _check_quotes(node, key)
        _check_comment(node, key)
    return text


def _check_quotes(node: yaml.ScalarNode, key: str) -> None:
    """A password may begin with any sign, so there only a pair of quotes is surely a mistake."""
    if not re.match(CURLY_QUOTE, node.value):
        return
    is_closed = re.search(f"{CURLY_QUOTE}|['\"`]", node.value[1:][-1:] + rest_of_line(node))
    if is_closed or key != "mqtt.password":
        raise BadLine(line_of(node), f"{key} is in curly quotes. Type straight ones: '...'.")
    log.warning(
        "Line %d of the settings: %s begins with a curly quote, which counts as part of it.",
        line_of(node),
        key,
    )


def _check_comment(node: yaml.ScalarNode, key: str) -> None:
    """YAML ends an unquoted value at ` #`, even in the middle of a password."""
    rest = rest_of_line(node)
    is_address = key in ("source", "camera.substream", "mqtt.url")
    ends_in_password = key == "mqtt.password" or (is_address and re.search(LAST_SECRET, node.value))
    problem = f"{key} is cut off at ' #', which begins a comment. Put the value in 'quotes'."
    if ends_in_password and re.match(r"\s#\S", rest):
        raise BadLine(line_of(node), problem)
    if is_address and re.match(r"\s+#\S*@", rest):
        raise BadLine(line_of(node), problem)
    if ends_in_password and re.match(r"\s+#", rest):  # most likely the comment that it looks like
        log.warning("Line %d of the settings: %s", line_of(node), problem)
