"""Print the settings reference: python lab/settings_reference.py > docs/reference/settings.md"""

from pydantic.fields import FieldInfo

from edgeface.section import Section
from edgeface.settings.file import MAX_BYTES, subsection
from edgeface.settings.schema import Settings

INTRODUCTION = f"""\
# Settings

<!-- Written by lab/settings_reference.py from the settings classes. -->

The service reads `/etc/edgeface/config.yaml`; `sudo systemctl reload edgeface` applies a change.
In a terminal, `edgeface run` reads a file only when given `--config FILE`, and `--model`,
`--source`, `--mqtt` and `--device` override it. [config/example.yaml](../../config/example.yaml) is
a commented example.

- Every setting is optional, and an empty one keeps its default.
- A relative path starts at the folder of the settings file.
- Put a password or a URL in single quotes. Inside a URL, a password's `/ ? # @ [ ]` are
  percent-encoded.
- Tabs and no-break spaces around a value count as spaces. Curly quotes are refused.
- ` #` begins a comment. After an unquoted password, ` #word` is refused and any other comment
  is logged, since it may be the rest of the password.
- A section may appear twice, so a block from this manual can be pasted at the end of the file.
- An unknown or repeated setting, a bad value, or a file over {MAX_BYTES // 1000} kB is refused,
  naming the line. Messages never quote a value."""


def row(name: str, field: FieldInfo) -> str:
    default = field.default
    limits = {
        key: getattr(limit, key)
        for limit in field.metadata
        for key in ("ge", "le")
        if hasattr(limit, key)
    }
    if isinstance(default, tuple):
        default = "[" + ", ".join(f"{number:g}" for number in default) + "]"
    elif isinstance(default, bool | float):
        default = str(default).lower().removesuffix(".0")
    span = ""
    if "le" in limits:
        span = f" From {limits['ge']} to" if "ge" in limits else " Above 0, up to"
        span += f" {limits['le']}."
    shown = "" if default is None else f"`{default}`"
    return f"| `{name}` | {shown} | {field.description}{span} |"


def table(heading: str, section: type[Section]) -> str:
    fields = section.model_fields
    rows = [row(name, fields[name]) for name in fields if not subsection(section, name)]
    return "\n".join([f"## {heading}", "", "| Key | Default | Meaning |", "|---|---|---|", *rows])


sections = [
    table(f"`{name}`", section)
    for name in Settings.model_fields
    if (section := subsection(Settings, name))
]
print(INTRODUCTION, table("Top level", Settings), *sections, sep="\n\n")
