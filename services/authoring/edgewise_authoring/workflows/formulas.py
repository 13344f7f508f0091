"""Says what a formula means while it is being written."""

import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from edgewise.intake import refuse_large_values
from edgewise.models.common import Notice, rfc3339
from edgewise.models.formulas import CheckedFormula, FormulaRequest, Mistake
from edgewise.models.proofs import RULE_VOCABULARY
from edgewise_authoring.parts import Authoring
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.sources import Reader, Source, Sources
from edgewise_core.analysis.validation.formulas import faults_in
from edgewise_core.language import tree as t
from edgewise_core.language.checking import check
from edgewise_core.language.closures import evaluate
from edgewise_core.language.expressions import reads_in
from edgewise_core.language.feel.lowering import STARTED_AT
from edgewise_core.language.feel.parser import parse_formula
from edgewise_core.language.feel.scanner import FormulaError
from edgewise_core.language.resolving import resolve
from edgewise_core.language.schema_types import type_from
from edgewise_core.language.scope import Given
from edgewise_core.language.types import Type
from edgewise_core.values import Json, JsonObject, NodeFailure
from edgewise_core.values.limits import Limits
from edgewise_core.values.meter import Meter
from edgewise_core.values.paths import MISSING, Path, follow
from edgewise_platform import rules
from edgewise_platform.refusals import NotFound
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router

routes = router("workflows")


@routes.post("/workflows/{workflow_id}/formula")
async def check_formula(
    caller: Viewer, workflow_id: str, body: FormulaRequest, authoring: Authoring, branch: OnBranch = None
) -> CheckedFormula:
    """A formula's type and mistakes at one place on the canvas, and its value for some samples."""
    tenant_id, versions, limits = caller.tenant_id, authoring.versions, authoring.settings.limits_alone()
    refuse_large_values(body.values or {}, limits)
    async with authoring.database.session() as session:
        head = await versions.head(session, tenant_id, workflow_id, branch)
        version = head.existing(body.version or head.latest)
        canvas = await versions.canvas(session, tenant_id, head.workflow_id, version)
        catalog = await versions.catalog(session, tenant_id, canvas, head.workflow_id)
    if body.node_id is not None and all(node.id != body.node_id for node in canvas.nodes):
        raise NotFound("node_not_found", f"Version {version} of {workflow_id} has no node {body.node_id!r}.")
    return await asyncio.to_thread(lambda: _checked(body, Flow(canvas, catalog), limits))


def _checked(body: FormulaRequest, flow: Flow, limits: Limits) -> CheckedFormula:
    sources, reader = Sources(flow), Reader(body.node_id, body.moment)

    def schema_at(path: Path) -> JsonObject | None:
        if body.is_rule:
            return rules.schema_at(path, flow)
        return found.schema if isinstance(found := sources.find(path, reader), Source) else None

    def type_in_a_rule(path: Path) -> Type:
        return type_from(schema_at(path) or {})

    type_at = type_in_a_rule if body.is_rule else partial(sources.type_at, reader=reader)
    try:
        parsed = parse_formula(body.formula, RULE_VOCABULARY) if body.is_rule else parse_formula(body.formula)
        formula = resolve(t.Formula(body.formula, parsed.tree, is_condition=body.is_condition), type_at)
    except FormulaError as error:
        mistake = Mistake(code="invalid_expression", message=str(error), remedy="", character=error.at + 1)
        return CheckedFormula(mistakes=[mistake])
    assert isinstance(formula, t.Formula)  # noqa: S101 - resolving changes only what is inside
    faults = rules.formula_faults(formula, flow) if body.is_rule else faults_in(formula, reader, sources)
    read = dict.fromkeys(each.path for each in reads_in(formula) if each.path != STARTED_AT)
    reply = CheckedFormula(
        type=str(check(formula, type_at)[0]),
        mistakes=[
            Mistake(code=code, message=say, remedy=do, character=at + 1) for code, say, do, at in faults
        ],
        reads={str(path): schema for path in read if (schema := schema_at(path)) is not None},
    )
    if body.values is not None and not reply.mistakes:
        values = {str(STARTED_AT): rfc3339(datetime.now(UTC))} | body.values
        try:
            scope = _Samples(values, flow.canvas.numbers == "binary", Meter(limits))
            reply.value, reply.has_value = evaluate(formula, scope), True
        except NodeFailure as failure:
            reply.error = Notice(code=failure.code, message=failure.message)
    return reply


@dataclass(frozen=True, slots=True)
class _Samples(Given):
    """Its roots are whole paths."""

    def read(self, path: Path) -> Json:
        for length in range(len(path.parts), -1, -1):
            if (start := str(Path(path.root, path.parts[:length]))) in self.roots:
                return follow(self.roots[start], path.parts[length:])
        return MISSING
