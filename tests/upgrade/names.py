"""What users write down, other than what the OpenAPI document lists."""

import inspect
import re

import typer

from edgewise import Client
from edgewise_assistant.tools.toolbox import TOOLS
from edgewise_cli.main import app
from edgewise_core.nodes.catalog import BUILT_IN_TYPES
from edgewise_platform.settings import Settings
from tests.conftest import ROOT

_FOR_CONTRIBUTORS = ("architecture.md", "releasing.md")


def public_names():
    return sorted(
        {*_settings(), *_commands("edgewise", typer.main.get_command(app)), *_calls(), *_tools(), *_nodes()}
    )


def documented_names():
    """Only these are promised."""
    pages = (page for page in ROOT.glob("docs/**/*.md") if page.name not in _FOR_CONTRIBUTORS)
    words = {word for page in pages for word in re.findall(r"[\w-]+", page.read_text(encoding="utf-8"))}
    words |= {f"EDGEWISE_{word.upper()}" for word in words}
    return [name for name in public_names() if name.split()[-1] in words]


def _settings():
    return (f"setting EDGEWISE_{name.upper()}" for name in Settings.model_fields)


def _commands(words, command):
    yield f"command {words}"
    for parameter in (each for each in command.params if not getattr(each, "hidden", False)):
        flags = (*parameter.opts, *parameter.secondary_opts)
        yield from (f"command {words} {flag}" for flag in flags if flag.startswith("-"))
    for name, below in getattr(command, "commands", {}).items():
        yield from _commands(f"{words} {name}", below)


def _calls():
    for name, function in inspect.getmembers(Client, inspect.isfunction):
        if not name.startswith("_"):
            yield f"client {name}"
            parameters = list(inspect.signature(function).parameters.values())[1:]
            yield from (f"client {name} {each.name}" for each in parameters if each.kind != each.VAR_KEYWORD)


def _tools():
    for name, tool in TOOLS.items():
        yield from (f"tool {each}" for each in (name, *tool.described.aliases))
        yield from (f"tool {name} {field}" for field in tool.described.input_schema.get("properties", ()))


def _nodes():
    for name, node_type in BUILT_IN_TYPES.items():
        yield f"node {name}"
        yield from (
            f"node {name} {field.alias or key}" for key, field in node_type.config.model_fields.items()
        )
        yield from (f"node {name} input {port}" for port in node_type.ports.inputs)
        yield from (f"node {name} output {port}" for port in node_type.ports.outputs)
        yield from (f"node {name} outcome {outcome}" for outcome in node_type.fixed_outcomes or ())
