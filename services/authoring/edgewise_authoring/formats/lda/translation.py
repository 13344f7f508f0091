"""A whole draft or plan as a canvas."""

from collections import defaultdict

from edgewise.formats.building import FreeNames, given
from edgewise.formats.format import Translation
from edgewise.intake import refuse_oversized
from edgewise_authoring.formats.lda.bindings import Bindings, Work
from edgewise_authoring.formats.lda.contract import (
    opening,
    output_bindings,
    state_schema,
    with_absent_outputs,
)
from edgewise_authoring.formats.lda.nodes import node_for
from edgewise_authoring.formats.lda.reading import Plan, read_plan
from edgewise_authoring.formats.lda.records import END, Foreach, Step
from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import ERROR, OK, Canvas
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.values import JsonObject
from edgewise_core.values.limits import Limits

_INTO_THE_BODY = "loop"


def translate(file: JsonObject, limits: Limits) -> Translation:
    plan = read_plan(file, limits)
    refuse_oversized({"edges": plan.routes}, limits)
    return _Translator(plan).translate()


class _Translator:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._work = work = Work(plan, {}, defaultdict(list), FreeNames({*plan.steps, END}))
        self._routes: dict[str, dict[str, str]] = defaultdict(dict)
        for source, outcome, target in plan.routes:
            known = source if source in plan.steps else None
            if known is None or (target != END and target not in plan.steps):
                work.losses.add(known, "dangling_edge", f"One end of the route {source} → {target} is gone.")
            elif self._routes[source].setdefault(outcome, target) != target:
                work.losses.add(
                    source, "edge_never_taken", f"Its outcome {outcome} has a second route, to {target}."
                )
            else:
                work.ways_in[target].append((source, outcome))
        self._find_bodies()
        self._nodes: dict[str, JsonObject] = {}
        self._edges: list[JsonObject] = []
        self._last_in: dict[str, str] = {}
        """By foreach, the node at which its body's branches stop."""
        self._before: dict[str, str] = {}
        """By step, the node that checks what it is given."""

    def _find_bodies(self) -> None:
        """A step is in the body in which it is first reached. Validation finds a route into another."""
        parents = self._work.parents
        pending: list[tuple[str, str | None]] = [(self._plan.document.start, None)]
        while pending:
            step_id, parent = pending.pop()
            if step_id in self._plan.steps and step_id not in parents:
                parents[step_id] = parent
                ways = dict(self._routes[step_id])
                if isinstance(self._plan.steps[step_id], Foreach) and _INTO_THE_BODY in ways:
                    pending.append((ways.pop(_INTO_THE_BODY), step_id))
                pending += ((target, parent) for target in ways.values())

    def translate(self) -> Translation:
        work, document = self._work, self._plan.document
        for step_id, step in self._plan.steps.items():
            self._add(step_id, step)
        bindings, state = output_bindings(work), state_schema(work)
        has_start = document.start in self._plan.steps
        nodes, edges = opening(work, state, document.start if has_start else "")
        outcomes = list(dict.fromkeys([*document.outcomes, *[OK] * (END in self._nodes)]))
        contract = given(
            input=document.input_schema, state=state, output=document.output_schema, outcomes=outcomes
        )
        if not has_start:  # so that validation reports it
            contract["entry"] = f"missing step {document.start}".strip()
        fields = {"name": document.name, "description": document.description}
        parts = {"nodes": [*nodes, *self._nodes.values()], "edges": self._through_checks(edges + self._edges)}
        draft = Flow(
            Canvas.model_validate(fields | parts | {"contract": contract | {"output_bindings": bindings}}),
            Catalog(),
        )
        for source, target in sorted(draft.graph.back_links):
            work.losses.add(
                source, "cycle", f"The route back to {target} cannot run. Put these steps in a loop."
            )
        if unread := sorted(document.model_extra or ()):
            work.losses.add(None, "setting_ignored", f"Not kept: {', '.join(unread)}.")
        canvas = Canvas.model_validate(
            fields | parts | {"contract": contract | with_absent_outputs(work, draft)}
        )
        return Translation(
            canvas,
            self._plan.origin_id,
            work.losses.listed(),
            work.secrets,
            origin_version=self._plan.version,
        )

    def _through_checks(self, edges: list[JsonObject]) -> list[JsonObject]:
        led = [edge | {"target": self._before.get(edge["target"], edge["target"])} for edge in edges]
        return led + [{"source": first, "target": step_id} for step_id, first in self._before.items()]

    def _add(self, step_id: str, step: Step) -> None:
        bindings, parent = Bindings(self._work, step_id), self._work.parents.get(step_id)
        routes = {
            o: to
            for o, to in self._routes[step_id].items()
            if not (isinstance(step, Foreach) and o == _INTO_THE_BODY)
        }
        node, keeps_outcomes, branch, checks = node_for(step, bindings, routes)
        self._nodes[step_id] = {"id": step_id} | node | given(description=step.desc, parent=parent)
        if checks:
            self._before[step_id] = first = self._work.ids.beside(step_id, "check")
            self._nodes[first] = {"id": first, "type": "process", "writes": checks} | given(parent=parent)
        if unread := sorted(key for key, value in (step.model_extra or {}).items() if value):
            bindings.lose("setting_ignored", f"Not kept from {step_id}: {', '.join(unread)}.")
        if ERROR in routes:
            bindings.lose(
                "value_changed", f"The route for {ERROR} is taken when the step fails, and it writes nothing."
            )
        source = step_id
        if branch:
            source = self._work.ids.beside(step_id, "outcome")
            self._nodes[source] = {"id": source, "type": "condition", "config": branch} | given(parent=parent)
            self._edges.append({"source": step_id, "target": source})
        is_branching = keeps_outcomes or branch is not None
        ways = dict.fromkeys((outcome if is_branching else None, to) for outcome, to in routes.items())
        for outcome, target in ways:
            # A body ends with a route back to its foreach, or in an older file with one to the end.
            if parent and target in (parent, END):
                if list(routes) != [OK] and is_branching:
                    self._edges.append(
                        {"source": source, "outcome": outcome, "target": self._end_of_body(parent)}
                    )
                continue
            if target == END:
                self._nodes.setdefault(END, {"id": END, "type": "end", "label": "End"})
            self._edges.append(given(source=source, outcome=outcome, target=target))

    def _end_of_body(self, foreach: str) -> str:
        if foreach not in self._last_in:
            self._last_in[foreach] = last = self._work.ids.beside(foreach, "next")
            self._nodes[last] = {"id": last, "type": "process", "label": "Next item", "parent": foreach}
        return self._last_in[foreach]
