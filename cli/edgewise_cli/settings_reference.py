"""Writes docs/settings-reference.md from the fields of the settings."""

from collections.abc import Iterator

from pydantic.fields import FieldInfo

from edgewise_cli.terminal import write
from edgewise_platform.settings import Settings

_HEAD = """\
# Settings and limits

Each setting is an environment variable. `make contracts` writes this page from the code.
[Operating](operating.md#settings) says how to set one, and what happens when a limit is passed."""

_HEADINGS = {
    "home": "The installation",
    "database_url": "Servers and services",
    "llm_base_url": "Models",
    "egress_allow": "Runs",
}
"""By the first setting under each."""


def settings_reference() -> str:
    return "\n".join([_HEAD, *_lines(), ""])


def _lines() -> Iterator[str]:
    fields = Settings.model_fields
    limits = sorted(name for name in fields if name.startswith("max_"))
    headings = _HEADINGS | {limits[0]: "Limits"}
    for name in [*(name for name in fields if name not in limits), *limits]:
        if name in headings:
            yield f"\n## {headings[name]}\n\n| Variable | Default | Meaning |\n|---|---|---|"
        meaning = " ".join((fields[name].description or "").split())
        yield f"| `EDGEWISE_{name.upper()}` | {_default(fields[name])} | {meaning} |"


def _default(field: FieldInfo) -> str:
    if field.default_factory:
        return "Depends on the machine"
    match field.default:
        case None | "":
            return "Not set"
        case bool():
            return f"`{str(field.default).lower()}`"
        case int() | float():
            return f"{field.default:,}"
        case _:
            return f"`{field.default}`"


if __name__ == "__main__":
    write(settings_reference())
