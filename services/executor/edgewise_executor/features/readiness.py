"""What a run would be sure to trip over. Validation sees only the canvas, and this what is set up."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from http import HTTPStatus
from typing import NamedTuple

from edgewise.errors import Refused
from edgewise.models.common import VersionNumber
from edgewise.models.readiness import Obstacle, Readiness
from edgewise.transport import route
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.validation.callees import validate_with_callees
from edgewise_core.language.expressions import SecretExpression, parts_of
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.data.code import Code
from edgewise_core.nodes.data.knowledge import KNOWLEDGE_RETRIEVAL, Retrieval
from edgewise_core.nodes.models.common import UsesModel
from edgewise_core.nodes.models.tool import TOOL, UsesTools
from edgewise_core.nodes.sub_workflow import callees
from edgewise_core.nodes.tenant_activity import TenantActivity, operation_of
from edgewise_core.values.limits import Limits
from edgewise_executor.effects.code.cpython import CPythonSandbox
from edgewise_executor.features.parts import Executor, Parts
from edgewise_executor.secrets.store import SecretStore
from edgewise_platform.default_model import DEFAULT, model_names
from edgewise_platform.destinations import Local, is_listed, spelled_out
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Caller, Viewer
from edgewise_platform.web.routing import router

routes = router("runs")

_FATAL_WARNINGS = ("missing_module", "unsupported_code", "invalid_code", "missing_main")
_NOT_IN_THE_CATALOG = ("unknown_node_type", "unknown_tool", "unknown_workflow")
_SAID_FURTHER_DOWN = "invalid_sub_workflow"


class _Need(NamedTuple):
    workflow_id: str
    node: TypedNode
    code: str
    """Of the obstacle, if it is not met."""
    name: str = ""
    place: str | Local | None = None
    """Where a secret is sent, if the canvas says."""


@routes.get("/workflows/{workflow_id}/readiness")
async def get_readiness(
    caller: Viewer,
    workflow_id: str,
    executor: Executor,
    *,
    version: VersionNumber | None = None,
    branch: OnBranch = None,
) -> Readiness:
    """Says what keeps the latest version from running here, in its sub-workflows too. It calls nothing."""
    async with executor.database.session() as session:
        versions, tenant_id = executor.versions, caller.tenant_id
        head = await versions.head(session, tenant_id, workflow_id, branch)
        version = head.existing(version or head.latest)
        canvas = await versions.canvas(session, tenant_id, head.workflow_id, version)
        pins = await versions.pins_for(session, tenant_id, head, version)
        catalog = await versions.catalog(session, tenant_id, canvas, head.workflow_id, pins)

    def examine() -> tuple[list[Obstacle], list[_Need]]:
        flows = _with_callees(workflow_id, Flow(canvas, catalog))
        faults = [each for name, flow in flows.items() for each in _faults(name, flow, executor.settings)]
        return faults, [each for name, flow in flows.items() for each in _needs(name, flow)]

    obstacles, needs = await asyncio.to_thread(examine)
    obstacles += [each async for each in _unmet(executor, caller, needs)]
    if any(each.code != _SAID_FURTHER_DOWN for each in obstacles):
        obstacles = [each for each in obstacles if each.code != _SAID_FURTHER_DOWN]
    return Readiness.of(workflow_id, version, obstacles)


def _with_callees(workflow_id: str, top: Flow) -> dict[str, Flow]:
    flows, pending = {workflow_id: top}, [top]
    while pending:
        catalog = (caller := pending.pop()).catalog
        for name in sorted((callees(caller.canvas) & catalog.workflows.keys()) - flows.keys()):
            flows[name] = Flow(catalog.workflows[name], catalog.within(name))
            pending.append(flows[name])
    return flows


def _faults(workflow_id: str, flow: Flow, limits: Limits) -> Iterator[Obstacle]:
    for found in validate_with_callees(flow, limits):
        is_fatal = found.code in _FATAL_WARNINGS and found.node_id in flow.reachable
        if found.severity != "error" and not is_fatal:
            continue
        message, is_missing = f"{found.message} {found.remedy}", found.code in _NOT_IN_THE_CATALOG
        node = flow.nodes[found.node_id].node if found.node_id in flow.nodes else None
        if node and found.code == "external_node" and node.type in (TOOL.name, KNOWLEDGE_RETRIEVAL.name):
            name = node.config.get("activity") or node.id
            message, is_missing = f"{node.title} is not mapped yet. Map {name}.", True
        yield Obstacle(
            workflow_id=workflow_id,
            node_id=found.node_id,
            code=found.code,
            message=message,
            is_missing=is_missing,
        )


def _needs(workflow_id: str, flow: Flow) -> Iterator[_Need]:
    for step in (step for step in flow.steps if step.id in flow.reachable):
        for _, _, expression in step.expressions():
            secrets = (part.secret for part in parts_of(expression) if isinstance(part, SecretExpression))
            yield from (_Need(workflow_id, step, "secret_not_found", name) for name in secrets)
        for name, place in spelled_out(step.node.model_dump(), {}):
            if isinstance(place, str | Local):
                yield _Need(workflow_id, step, "secret_not_allowed", name, place)
        sources = step.config.sources() if isinstance(step.config, UsesTools) else ()
        tools = [flow.catalog.resolve(source.as_node(step.id)) for _, source in sources if source.activity]
        for called in (step, *tools):
            yield from (_Need(workflow_id, step, *each) for each in _needs_of(called))


def _needs_of(node: TypedNode) -> Iterator[tuple[str, str]]:
    match node.config:
        case Code(runtime="cpython"):
            yield "runtime_unavailable", ""
        case Retrieval(knowledge_base_ids=names):
            yield from (("unknown_knowledge_base", name) for name in names)
        case UsesModel(model=name) if node.is_effect:
            yield "unknown_model", name or DEFAULT
    if isinstance(node.type, TenantActivity):
        if not node.type.endpoint:
            yield "activity_not_callable", node.type.name
        elif node.type.endpoint.secret:
            yield "secret_not_found", node.type.endpoint.secret
    if operation := operation_of(node.type):
        yield from (("secret_not_found", each.secret) for each in operation.credentials)


async def _unmet(executor: Parts, caller: Caller, needs: list[_Need]) -> AsyncIterator[Obstacle]:
    answers: dict[tuple[str, str, str | Local | None], str | None] = {}
    for need in {(each.workflow_id, each.node.id, *each[2:]): each for each in needs}.values():
        if (question := (need.code, need.name, need.place)) not in answers:
            answers[question] = await _lack(executor, caller, *question)
        if lack := answers[question]:
            yield Obstacle(
                workflow_id=need.workflow_id,
                node_id=need.node.id,
                code=need.code,
                message=f"{need.node.title} cannot run. {lack}",
                is_missing=True,
            )


async def _lack(
    executor: Parts, caller: Caller, code: str, name: str, place: str | Local | None
) -> str | None:
    """None if the thing is there."""
    settings, tenant_id = executor.settings, caller.tenant_id
    secrets = SecretStore(executor.database, executor.cipher)
    match code:
        case "secret_not_found":
            is_there = bool(await secrets.read(tenant_id, [name]))
            lack = f"There is no secret {name!r}. Set it."
        case "secret_not_allowed":
            rows = (await secrets.read(tenant_id, [name])).values()
            is_there = all(
                row.hosts is None or is_listed(place, row.hosts) if isinstance(place, str) else row.allow_code
                for row in rows
            )
            lack = f"The secret {name!r} may not go where the node sends it. Allow that."
        case "unknown_model":
            known = await model_names(executor.database, settings, tenant_id)
            is_there = name in known or (name == DEFAULT and bool(settings.llm_model))
            lack = f"There is no model named {name!r}. Add it."
        case "unknown_knowledge_base":
            is_there = await _has_knowledge_base(executor, caller, name)
            lack = f"There is no knowledge base {name!r}. Make it, or map it to another."
        case "runtime_unavailable":
            return await CPythonSandbox(1, settings.bubblewrap).hindrance()
        case _:
            is_there, lack = False, f"The activity {name} has no endpoint. Give it one."
    return None if is_there else lack


async def _has_knowledge_base(executor: Parts, caller: Caller, name: str) -> bool:
    headers = caller.headers(executor.settings.needed("internal_secret"))
    try:
        await executor.graphrag.send("GET", route("knowledge-bases", name), headers=headers)
    except Refused as refusal:
        if refusal.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            raise
        return False
    return True
