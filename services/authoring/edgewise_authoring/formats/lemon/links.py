"""LEMON moves one token, so each step keeps only the links that the token can take."""

from collections import defaultdict
from collections.abc import Iterator

from edgewise.models.workflows import Loss
from edgewise_authoring.formats.lemon.records import Drawing, Link, Step
from edgewise_core.canvas import Edge

TRUE, FALSE = "true", "false"
_SPELLINGS = {TRUE: {"yes", "true", "y", "t", "1"}, FALSE: {"no", "false", "n", "f", "0"}}


def edges_of(drawing: Drawing, losses: list[Loss]) -> list[Edge]:
    step_ids = {step.id for step in drawing.nodes}
    outgoing: dict[str, list[Link]] = defaultdict(list)
    for link in drawing.edges:
        if step_ids.issuperset((link.source, link.target)):
            outgoing[link.source].append(link)
        else:
            message = f"The edge {link.source} → {link.target} was dropped, as one of its nodes is gone."
            losses.append(Loss(code="dangling_edge", message=message))

    edges: list[Edge] = []
    used_ids: set[str | None] = set()
    for step in drawing.nodes:
        links = outgoing.pop(step.id, [])
        outcomes = dict(_outcomes(step, links))
        for index, link in enumerate(links):
            if index not in outcomes:
                message = f"The edge to {link.target} was dropped, as LEMON never takes it."
                losses.append(Loss(node_id=step.id, code="edge_never_taken", message=message))
                continue
            outcome, edge_id = outcomes[index], None if link.id in used_ids else link.id
            used_ids.add(edge_id)
            label = link.label if link.label not in ("", outcome) else None
            edges.append(
                Edge(id=edge_id, source=link.source, outcome=outcome, target=link.target, label=label)
            )
    return edges


def _outcomes(step: Step, links: list[Link]) -> Iterator[tuple[int, str | None]]:
    """The position of each link that can be taken, with the outcome that takes it."""
    if not links or step.type == "end":
        return
    if step.type != "decision" or len(links) == 1:
        yield 0, None
        return
    if_true, if_false = _position(links, TRUE, unlabelled=0), _position(links, FALSE, unlabelled=1)
    yield from [(if_true, None)] if if_true == if_false else [(if_true, TRUE), (if_false, FALSE)]


def _position(links: list[Link], outcome: str, *, unlabelled: int) -> int:
    labelled = (
        index for index, link in enumerate(links) if link.label.strip().lower() in _SPELLINGS[outcome]
    )
    return next(labelled, unlabelled)
