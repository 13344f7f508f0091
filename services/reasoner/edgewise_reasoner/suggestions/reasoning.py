"""One request, from its canvas to its reply. All of it is computation; `answering` does the waiting."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from statistics import fmean

from edgewise.models.common import FieldError, Notice
from edgewise.models.reasoning import DryRun, Reasoning, ReasonOptions
from edgewise_core.analysis.compatibility import Incompatibility
from edgewise_core.analysis.completion import complete
from edgewise_core.analysis.findings import faulty_edges, findings
from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import Canvas
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.running.program import InvalidCanvas, Program, VersionRef
from edgewise_core.values import JsonObject
from edgewise_core.values.limits import Limits
from edgewise_platform.refusals import Invalid
from edgewise_platform.run_costs import Cost
from edgewise_reasoner.advice.adviser import set_aside
from edgewise_reasoner.advice.prompt import Prompt, write_prompt
from edgewise_reasoner.advice.ties import with_ties_broken
from edgewise_reasoner.advice.vetting import vet
from edgewise_reasoner.learning.verdicts import Verdicts
from edgewise_reasoner.previews.acceptance import Accepted, accept, drawing
from edgewise_reasoner.previews.dry_run import compiled
from edgewise_reasoner.previews.repairs import repairs
from edgewise_reasoner.previews.topologies import topologies
from edgewise_reasoner.ranking.memory import Memory
from edgewise_reasoner.ranking.prior import Prior, shipped_prior
from edgewise_reasoner.suggestions.candidate import Candidate
from edgewise_reasoner.suggestions.candidates import Candidates
from edgewise_reasoner.suggestions.choice import alternatives, best_ways, completion
from edgewise_reasoner.suggestions.experience import MOST_NODES, Experience
from edgewise_reasoner.suggestions.weighing import Pool
from edgewise_reasoner.suggestions.wording import worded

_MOST_REASONS = 5


@dataclass(slots=True)
class Case:
    """All that was read for a request."""

    canvas: Canvas
    catalog: Catalog
    options: ReasonOptions
    ref: VersionRef
    user: str
    limits: Limits
    verdicts: Verdicts
    memory: Memory | None = None
    costs: Mapping[str, Cost] = field(default_factory=dict)
    warnings: list[Notice] = field(default_factory=list)
    prior: Callable[[], Prior] = shipped_prior


class Deliberation:
    def __init__(self, case: Case) -> None:
        self._case, options = case, case.options
        self._flow = flow = Flow(complete(case.canvas, case.catalog), case.catalog)
        self._goal = options.goal or case.canvas.description
        if options.node_id is not None and options.node_id not in flow.nodes:
            detail = f"There is no node {options.node_id[:80]!r} on this canvas"
            raise Invalid.fields("invalid_request", [FieldError(pointer="/node_id", detail=detail)])
        self._pool: Pool | None = None
        self._chosen: list[Candidate] = []
        self._engine, self._reasoning = "ranker", ""
        self._doubts: list[Incompatibility] = []
        self.to_try: Program | None = None
        """What a dry run is to walk, once there is a reply."""
        if options.suggest:
            self._pool = Pool(
                Candidates(flow, self._goal, options.node_id), self._experience(), case.verdicts
            )
            self._chosen = alternatives(self._pool) if options.node_id else completion(self._pool)

    def prompt(self, context_tokens: int) -> Prompt | None:
        """None if there is nothing to ask."""
        if self._pool is None or len(self._flow.steps) <= 1:
            return None
        return write_prompt(self._pool, self._chosen, self._goal, context_tokens)

    def heed(self, prompt: Prompt, answer: JsonObject | Notice, *, overrules: bool) -> bool:
        """Whether the language model's answer could be used."""
        pool, warnings = self._pool, self._case.warnings
        if pool is None:
            return False
        if isinstance(answer, Notice):
            warnings.append(answer)
            return False
        advice = vet(answer, prompt, pool)
        if advice.discarded and not advice.picks:
            warnings.append(
                set_aside("model_invalid_answer", "The language model named no edge that could be drawn")
            )
            return False
        if advice.discarded:
            message = (
                f"The language model named edges that cannot be drawn; {advice.discarded} were left out."
            )
            warnings.append(Notice(code="model_edges_discarded", message=message))
        if overrules:
            self._chosen = alternatives(pool, advice.picks) if pool.about else completion(pool, advice.picks)
        else:
            self._chosen = with_ties_broken(pool, self._chosen, advice.picks)
        self._engine, self._reasoning, self._doubts = "llm", advice.reasoning, advice.doubts
        return True

    def reply(self) -> Reasoning:
        case, pool, chosen, options = self._case, self._pool, self._chosen, self._case.options
        # One node's alternatives exclude each other, so they are described on the canvas as it was given.
        ways = best_ways(pool, chosen) if pool and pool.about else None
        accepted = (
            accept(self._flow, chosen) if ways is None else Accepted(self._flow, drawing(self._flow, ways))
        )
        suggestions = [worded(pool, accepted.flow, candidate) for candidate in chosen] if pool else []
        faults = faulty_edges(accepted.flow, self._doubts)
        reasons = " ".join(suggestion.reason for suggestion in suggestions[:_MOST_REASONS])
        otherwise = "The canvas calls for no further edge." if pool else "Only the given edges were examined."
        reply = Reasoning(
            **vars(findings(accepted.flow, faults)),
            suggested_edges=suggestions,
            operations=accepted.operations,
            repairs=[] if ways else repairs(accepted.flow, faults),
            node_classes={step.id: step.ports.node_class for step in self._flow.steps},
            reasoning=self._reasoning or reasons or otherwise,
            confidence=round(fmean(found.confidence for found in suggestions), 3) if suggestions else 0,
            engine=self._engine,
            warnings=case.warnings,
        )
        if pool and options.topologies:
            reply.topologies = topologies(pool, chosen, options, case.costs)
        if options.dry_run:
            tried = accept(self._flow, ways).flow if ways else accepted.flow
            mending = [operation for repair in reply.repairs for operation in repair.operations]
            try:
                self.to_try = compiled(tried, mending, options.dry_run, case.ref, case.limits)
            except InvalidCanvas as invalid:
                reply.dry_run = DryRun(status="invalid", diagnostics=invalid.errors)
        return reply

    def _experience(self) -> Experience | None:
        flow, about = self._flow, self._case.options.node_id
        if len(flow.steps) <= 1 or (about and flow.nodes[about].type.kind == "note"):
            return None
        if len(flow.steps) > MOST_NODES:
            message = (
                f"The canvas has more than {MOST_NODES} nodes, so only its ports and references were read."
            )
            self._case.warnings.append(Notice(code="history_not_used", message=message))
            return None
        return Experience(flow, self._goal, about, self._case.prior(), self._case.memory)
