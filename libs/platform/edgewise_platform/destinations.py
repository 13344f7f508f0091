"""Where nodes send their inputs, which decides where a secret may be used."""

import re
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from typing import NamedTuple

from yarl import URL

from edgewise_core.language.scope import SecretHandle
from edgewise_core.values import Json, JsonObject

_ADDRESS_INPUTS = {"http_request": "url", "web_page": "url", "notify-status": "url", "clone-repo": "repo"}
_WHOLE_HOST = re.compile(r"(?i)https?://(?:[^/?#]+[/?#].*|[^/?#]*[a-z0-9])", re.DOTALL)


class Local(Enum):
    CODE = "code"


class Sending(NamedTuple):
    address: Json | Local
    sent: Json


def host_of(address: Json | URL) -> str | None:
    """As `host:port`. None unless it is a web address."""
    try:
        url = URL(address) if isinstance(address, str | URL) else URL()
        if url.scheme in ("http", "https") and (host := url.host_subcomponent):
            return f"{host.rstrip('.')}:{url.port}"
    except ValueError:
        pass
    return None


def is_listed(host: str, allowed: Iterable[str]) -> bool:
    """An entry with no port covers all ports. One for HTTP's own covers a move to HTTPS."""
    name, _, port = host.rpartition(":")
    return not {host, name, *([f"{name}:80"] if port == "443" else [])}.isdisjoint(allowed)


def handles_in(value: Json) -> Iterator[str]:
    """The names of the secrets in a value."""
    return (leaf.secret for leaf in leaves(value) if isinstance(leaf, SecretHandle))


def leaves(value: Json) -> Iterator[Json]:
    """Keys too."""
    if isinstance(value, list | dict):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def built_in_sendings(type_name: str, inputs: JsonObject) -> Iterator[Sending]:
    """For a type that makes its call itself, and not through a tool."""
    if type_name in _ADDRESS_INPUTS:
        address = inputs.get(_ADDRESS_INPUTS[type_name])
        yield Sending(address, inputs)
        # A server that stands before many sites passes a request on to the one that this header names.
        for name, host in _fields(inputs.get("headers")).items():
            if name.lower() == "host" and isinstance(host, str):
                yield Sending(f"https://{host}", inputs)
    elif type_name == "code":
        yield Sending(Local.CODE, inputs)
    elif type_name == "deployment-check":
        for requirement in map(_fields, _fields(inputs.get("requirements")).values()):
            if "url" in requirement:
                yield Sending(requirement["url"], requirement)
            elif "expected" in requirement:  # comparisons can spell a secret out, as code can
                yield Sending(Local.CODE, requirement)


def spelled_out(
    node: JsonObject, endpoints: Mapping[str, list[JsonObject]]
) -> Iterator[tuple[str, str | SecretHandle | Local]]:
    """Each secret that a stored node names, with each place that the canvas itself sends it to.

    That is a host, code, or the secret that holds the address. `endpoints` are by the tenant's activity.
    """
    inputs = {name: _known(expression) for name, expression in _fields(node.get("inputs")).items()}
    for address, sent in _sendings(node["type"], _fields(node.get("config")), inputs, endpoints):
        if place := address if isinstance(address, SecretHandle | Local) else host_of(address):
            yield from ((name, place) for name in handles_in(sent))


def _sendings(
    type_name: str, config: JsonObject, inputs: JsonObject, endpoints: Mapping[str, list[JsonObject]]
) -> Iterator[Sending]:
    def of_tool(source: JsonObject, arguments: Json, auth: Json) -> Iterator[Sending]:
        if source.get("mcp_url"):
            yield Sending(source["mcp_url"], [arguments, auth])
        elif isinstance(activity := source.get("activity"), str):
            yield from _sendings(activity, {}, _fields(arguments), endpoints)

    if type_name in endpoints:
        for endpoint in endpoints[type_name]:
            own = endpoint.get("secret")
            yield Sending(endpoint["url"], [inputs, own and SecretHandle(own)])
    elif type_name == "tool":
        yield from of_tool(config, inputs.get("arguments"), inputs.get("mcp_auth"))
    elif type_name == "agent" and isinstance(tools := config.get("tools"), list):
        fixed, auth = _fields(inputs.get("fixed_arguments")), _fields(inputs.get("mcp_auth"))
        for tool in map(_fields, tools):
            name = str(tool.get("name"))
            yield from of_tool(tool, fixed.get(name), auth.get(name))
    else:
        yield from built_in_sendings(type_name, inputs)


def _known(expression: Json) -> Json:
    """As much of an expression's value as no run can change."""
    match expression:
        case {"value": literal}:
            return literal
        case {"secret": str(name)}:
            return SecretHandle(name)
        case {"object": dict(fields)}:
            return {name: _known(item) for name, item in fields.items()}
        case {"array": list(items)} | {"first": list(items)}:
            return list(map(_known, items))
        case {"template": str(text)} if _WHOLE_HOST.fullmatch(start := text.partition("{{")[0]):
            return start
    return None


def _fields(value: Json) -> JsonObject:
    return value if isinstance(value, dict) else {}
