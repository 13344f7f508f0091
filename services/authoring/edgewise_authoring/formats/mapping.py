"""Puts something of the tenant's in the place of a tool or a data set that an imported file only names."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from fastapi import Response

from edgewise.formats.building import given
from edgewise.models.readiness import Mapped, MappingRequest
from edgewise_authoring.parts import Authoring
from edgewise_authoring.versions.preconditions import IfMatch, base_of, set_etag
from edgewise_authoring.versions.writer import Cause, writing
from edgewise_core.canvas import Canvas, Node
from edgewise_core.canvas.ports import Port
from edgewise_core.changes.editing.rewriting import rewrite_node
from edgewise_core.nodes.api_operation import BODY
from edgewise_core.nodes.catalog import BUILT_IN_TYPES, Catalog, TypedNode
from edgewise_core.nodes.data.knowledge import Retrieval
from edgewise_core.nodes.tenant_activity import operation_of
from edgewise_core.values import Json, JsonObject, NodeFailure, as_text, cast_value, schemas
from edgewise_core.values.paths import Path
from edgewise_platform.refusals import Invalid
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Editor
from edgewise_platform.web.idempotency import Idempotent
from edgewise_platform.web.routing import router

routes = router("imports")

WHOLE_SERVER = "mcp."
"""Starts the name of an agent's tool that stands for all the tools of an MCP server."""


@routes.post("/workflows/{workflow_id}/mappings")
async def map_tool(  # noqa: PLR0913
    caller: Editor,
    attempt: Idempotent,
    workflow_id: str,
    body: MappingRequest,
    response: Response,
    authoring: Authoring,
    *,
    if_match: IfMatch = None,
    branch: OnBranch = None,
) -> Mapped:
    """Makes a version in which an imported tool or data set is one of yours, wherever it is used."""
    async with writing(authoring, caller, workflow_id, branch) as writer:
        await writer.check_base(base_of(body.base_version, if_match))
        canvas = await writer.canvas(writer.existing.version)
        wanted = [Node(id="target", type=body.activity)] if body.activity else []
        catalog = await writer.catalog(canvas.model_copy(update={"nodes": [*canvas.nodes, *wanted]}))
        mapper = _Mapper(body, catalog, catalog.resolve(wanted[0]) if wanted else None)
        changed = await asyncio.to_thread(mapper.mapped, canvas)
        reason = body.model_copy(update={"change_reason": body.change_reason or f"Mapped {body.name}"})
        saved = await writer.save(changed, reason, Cause())
        mapped = Mapped(**vars(saved), node_ids=mapper.node_ids, left_out=sorted(mapper.left_out))
        if attempt:
            await attempt.record(writer.transaction, mapped)
    set_etag(response, mapped.version)
    return mapped


def _refusal(detail: str) -> Invalid:
    return Invalid("invalid_mapping", detail)


def _plain(name: str) -> str:
    return re.sub(r"[-_]", "", name).casefold()


def _fields(expression: Json) -> JsonObject:
    match expression:
        case {"object": dict(fields)}:
            return fields
        case {"value": dict(values)}:
            return {name: {"value": value} for name, value in values.items()}
        case None:
            return {}
    raise _refusal("The arguments are computed as a whole, so they cannot be matched. Edit the node instead.")


@dataclass(slots=True)
class _Mapper:
    request: MappingRequest
    catalog: Catalog
    target: TypedNode | None
    node_ids: list[str] = field(default_factory=list)
    left_out: set[str] = field(default_factory=set)
    _seen: set[str] = field(default_factory=set)
    """The names of the old arguments."""

    def mapped(self, canvas: Canvas) -> Canvas:
        if self.target and self.target.type.kind == "unknown":
            raise _refusal(
                f"The catalog has no {self.request.activity!r}. Add the activity or its API first."
            )
        document, name = canvas.model_dump(), self.request.name
        places = [(node, *each) for node in document.get("nodes", ()) for each in self._places_in(node)]
        chosen = [
            (node, source, old)
            for node, source, old in places
            if name in (node["id"], old, old.partition(".")[2])
            and (node["type"] == "knowledge_retrieval") == bool(self.request.knowledge_base_ids)
        ]
        if not chosen or (len({old for *_, old in chosen}) > 1 and not self.request.knowledge_base_ids):
            kind = "data set" if self.request.knowledge_base_ids else "tool"
            names = ", ".join(dict.fromkeys(old for *_, old in chosen or places)) or "nothing"
            raise _refusal(f"{name!r} is not the name of one {kind} that can be mapped. There is: {names}.")
        for node, source, old in chosen:
            {"tool": self._tool, "agent": self._offered}.get(node["type"], self._knowledge)(node, source, old)
        if strays := self.request.arguments.keys() - self._seen:
            raise _refusal(
                f"{name} has no argument {min(strays)!r}. It has: {', '.join(sorted(self._seen)) or 'none'}."
            )
        self.node_ids = list(dict.fromkeys(node["id"] for node, *_ in chosen))
        if self.target and operation_of(self.target.type):
            document["nodes"] = [rewrite_node(node, self._into_body) for node in document["nodes"]]
        return Canvas.model_validate(document)

    def _places_in(self, node: JsonObject) -> Iterator[tuple[JsonObject, str]]:
        """The settings of each thing that can be mapped, and its name."""
        config = node.get("config", {})
        if node["type"] == "knowledge_retrieval":
            names = config.get("dataset_ids") or config.get("knowledge_base_ids")
            yield from (
                (config, as_text(name)) for name in (names if isinstance(names, list) else [node["id"]])
            )
        elif node["type"] == "tool" and "ports" in node:
            yield config, as_text(config.get("activity") or config.get("tool_name") or node["id"])
        elif node["type"] in ("tool", "agent"):
            sources = [config] if node["type"] == "tool" else config.get("tools")
            for source in sources if isinstance(sources, list) else ():
                if (
                    isinstance(source, dict)
                    and isinstance(name := source.get("activity"), str)
                    and self._lacks(name)
                ):
                    yield source, name

    def _lacks(self, name: str) -> bool:
        return name not in self.catalog.activities and name not in BUILT_IN_TYPES

    def _knowledge(self, node: JsonObject, config: JsonObject, old: str) -> None:
        """A node with several data sets stays unmapped until each has been."""
        theirs, ours = config.get("dataset_ids", []), config.get("knowledge_base_ids", [])
        kept = [name for name in ours if name != old]
        config["knowledge_base_ids"] = list(dict.fromkeys([*kept, *self.request.knowledge_base_ids]))
        config["dataset_ids"] = [name for name in theirs if name != old]
        if not config["dataset_ids"]:
            node.pop("ports", None)
            node["config"] = {key: value for key, value in config.items() if key in Retrieval.model_fields}
        else:
            node["config"] = config

    def _tool(self, node: JsonObject, _config: JsonObject, old: str) -> None:
        request, inputs = self.request, node.setdefault("inputs", {})
        inputs["arguments"] = {"object": self._fitted(_fields(inputs.get("arguments")), needs_all=True)}
        node["config"] = given(activity=request.activity, mcp_url=request.mcp_url, tool=self._mcp_tool(old))
        node.pop("ports", None)
        if request.mcp_secret:
            inputs["mcp_auth"] = {"secret": request.mcp_secret}

    def _offered(self, node: JsonObject, entry: JsonObject, old: str) -> None:
        request, inputs, name = self.request, node.setdefault("inputs", {}), as_text(entry.get("name"))
        fixed = _fields(inputs.pop("fixed_arguments", None))
        own = self._fitted(_fields(fixed.pop(name, None)), needs_all=False)
        if fixed := fixed | ({name: {"object": own}} if own else {}):
            inputs["fixed_arguments"] = {"object": fixed}
        del entry["activity"]
        entry |= given(activity=request.activity, mcp_url=request.mcp_url)
        if request.mcp_url and (request.mcp_tool or not old.startswith(WHOLE_SERVER)):
            entry["only"] = [self._mcp_tool(old)]
        if request.mcp_secret:
            inputs["mcp_auth"] = {
                "object": _fields(inputs.get("mcp_auth")) | {name: {"secret": request.mcp_secret}}
            }

    def _mcp_tool(self, old: str) -> str | None:
        return self.request.mcp_url and (self.request.mcp_tool or old.partition(".")[2] or old)

    def _fitted(self, arguments: JsonObject, *, needs_all: bool) -> JsonObject:
        """Under the new tool's names and in its types. An MCP server's are not known until it is called."""
        self._seen |= arguments.keys()
        new_names = self.request.arguments
        arguments = {new: each for name, each in arguments.items() if (new := new_names.get(name, name))}
        if not self.target or self.target.type.takes_any_input:
            return arguments
        ports, fitted = self.target.ports.inputs, dict[str, Json]()
        places = _places_for_arguments(ports, has_body=needs_all)
        takes = f"{self.request.activity} takes: {', '.join(places) or 'nothing'}."
        by_plain_name = {_plain(place.removeprefix(f"{BODY}.")): place for place in reversed(places)}
        for name, expression in arguments.items():
            place = name if name in places else by_plain_name.get(_plain(name))
            if place is None and ("value" not in expression or name in new_names.values()):
                raise _refusal(f"The argument {name} has no place. Rename it, or leave it out. {takes}")
            if place is None:
                self.left_out.add(name)
            elif place in ports:
                fitted[place] = _as_type(expression, places[place])
            else:
                inside = fitted.setdefault(BODY, {"object": {}}).setdefault("object", {})
                inside[place.partition(".")[2]] = _as_type(expression, places[place])
        lacking = [name for name, port in ports.items() if port.required and name not in fitted]
        if needs_all and lacking:
            had = ", ".join(sorted(self._seen)) or "none"
            raise _refusal(
                f"{self.request.activity} needs {lacking[0]}. Rename one of the arguments to that: {had}."
            )
        return fitted

    def _into_body(self, path: Path) -> Path:
        """What was the tool's result is the body of an operation's reply."""
        if path.root == "nodes" and path.head in self.node_ids and path.parts[1:2] == ("result",):
            return Path("nodes", (path.head, "result", BODY, *path.parts[2:]))
        return path


def _places_for_arguments(ports: dict[str, Port], *, has_body: bool) -> dict[str, JsonObject]:
    """With their schemas. An agent's model sets a body whole, so no field of it can be fixed."""
    places = {name: schemas.inline_refs(port.json_schema) for name, port in ports.items()}
    inside = schemas.properties(places.get(BODY)) if has_body else {}
    return places | {f"{BODY}.{name}": schema for name, schema in inside.items()}


def _as_type(expression: JsonObject, schema: JsonObject) -> JsonObject:
    """Other tools keep a switch as 0 or 1, and a number as text."""
    wanted, value = schemas.json_types(schema) - {"null"}, expression.get("value")
    if value is None or not wanted:
        return expression
    if wanted == {"string"}:
        return {"value": as_text(value)}
    if isinstance(value, str) and "string" not in wanted:
        with suppress(NodeFailure):
            value = cast_value(value, "json")
    return {"value": bool(value) if wanted == {"boolean"} and value in (0, 1) else value}
