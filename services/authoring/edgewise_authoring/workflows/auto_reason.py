"""`auto_reason`: asks the reasoner before the save, and adds the edges that it is sure enough of."""

import asyncio
import hashlib
from dataclasses import dataclass
from statistics import fmean

import structlog

from edgewise.errors import EdgewiseError
from edgewise.models.reasoning import Reasoning, Suggestion
from edgewise.models.workflows import CreateRequest, RelationWording, Saved
from edgewise_authoring.parts import Parts
from edgewise_authoring.relations.changes import links_ever_removed, links_removed
from edgewise_authoring.versions.writer import Cause, Writer
from edgewise_core.analysis.completion import complete, complete_with
from edgewise_core.analysis.findings import faulty_edges, findings
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.validation.joins import unstated_joins
from edgewise_core.canvas import Canvas, Edge
from edgewise_core.canvas.diagnostics import Place
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.values import canonical
from edgewise_platform.web.callers import Caller

log = structlog.get_logger()

_RANKER_SECONDS = 30

REASONER_DOWN = Place().warning(
    "reasoner_unavailable",
    "The canvas was saved, but the reasoner did not answer, so no edge was added.",
    "Save with auto_reason again later.",
)


async def ask_reasoner(parts: Parts, caller: Caller, canvas: Canvas) -> Reasoning | None:
    headers = caller.headers(parts.settings.needed("internal_secret"))
    try:
        async with asyncio.timeout(_RANKER_SECONDS + parts.settings.reasoner_model_seconds):
            return await parts.reasoner.call(Reasoning, "POST", "/reason", canvas, headers=headers)
    except (EdgewiseError, TimeoutError) as error:
        log.warning("reasoner_unavailable", error=repr(error))
        return None


@dataclass(frozen=True, slots=True)
class AutoReason:
    reasoning: Reasoning
    request: CreateRequest

    async def save(self, writer: Writer, sent: Canvas) -> Saved:
        previous = await writer.previous()
        digest = hashlib.sha256(canonical(self.request.model_dump(exclude_unset=True)).encode()).hexdigest()
        if previous and (await writer.latest_details()).get("request") == digest:
            sent = previous  # a repeat lacks the edges that were added for it, but does not remove them
        catalog = await writer.catalog(sent)
        removed = await links_ever_removed(writer.transaction, writer.caller.tenant_id, writer.workflow_id)
        removed |= links_removed(previous or Canvas(), sent)
        suggestions = self.reasoning.suggested_edges
        wanted = [
            suggestion
            for suggestion in suggestions
            if suggestion.confidence >= self.request.min_confidence
            and (suggestion.source, suggestion.target) not in removed
        ]
        canvas, added = await asyncio.to_thread(_add_what_fits, sent, catalog, previous, wanted)
        cause = Cause()
        if added:
            confidence = round(fmean(suggestion.confidence for suggestion in added), 3)
            cause = Cause(
                "auto_reasoned",
                confidence,
                {"reasoning": self.reasoning.reasoning, "engine": self.reasoning.engine, "request": digest},
            )
        saved = await writer.save_completed(canvas, self.request, cause, catalog)
        present = {edge.route for edge in saved.canvas.edges}
        return saved.model_copy(
            update={
                **vars(await asyncio.to_thread(lambda: findings(Flow(saved.canvas, catalog)))),
                "diagnostics": saved.diagnostics
                + [
                    Place().warning(found.code, found.message, "Ask again later for a second opinion.")
                    for found in self.reasoning.warnings
                ],
                "suggested_edges": [s for s in suggestions if s.route not in present],
                "relation_wordings": [
                    RelationWording.model_validate(suggestion) for suggestion in suggestions
                ],
                "reasoning": self.reasoning.reasoning,
                "confidence": self.reasoning.confidence,
            }
        )


def _edge(suggestion: Suggestion) -> Edge:
    """The language model's label is kept. Any other wording is derived, and so follows later edits."""
    label = suggestion.relation_label if suggestion.worded_by_model else None
    return Edge(
        source=suggestion.source, outcome=suggestion.outcome, target=suggestion.target, relation_label=label
    )


def _add_what_fits(
    sent: Canvas, catalog: Catalog, previous: Canvas | None, wanted: list[Suggestion]
) -> tuple[Canvas, list[Suggestion]]:
    """Another writer may have come between, so each suggestion is checked against the canvas as it is."""
    authored = complete(sent, catalog, previous)
    node_ids, routes = {node.id for node in authored.nodes}, {edge.route for edge in authored.edges}
    wanted = [s for s in wanted if node_ids >= {s.source, s.target} and s.route not in routes]
    already_bypassed = {found.node_id for found in unstated_joins(Flow(authored, catalog))}
    while wanted:
        additions = [(_edge(suggestion), suggestion.bindings) for suggestion in wanted]
        flow = Flow(complete_with(authored, catalog, additions, previous), catalog)
        unfit = flow.graph.back_links | {
            (found.edge.source, found.edge.target) for found in faulty_edges(flow)
        }
        bypassed = {found.node_id for found in unstated_joins(flow)} - already_bypassed
        unfit |= {(s.source, s.target) for s in wanted if s.target in bypassed}
        fitting = [suggestion for suggestion in wanted if (suggestion.source, suggestion.target) not in unfit]
        if len(fitting) == len(wanted):
            return flow.canvas, wanted
        wanted = fitting
    return authored, []
