"""Edges, and the handles that they leave from."""

from collections.abc import Iterator, Mapping

from edgewise.formats.building import given
from edgewise.models.workflows import Loss
from edgewise_authoring.formats.clouisle.flow_nodes import Comment, Exit, SubWorkflow
from edgewise_authoring.formats.clouisle.records import Link
from edgewise_authoring.formats.clouisle.step import Settings
from edgewise_core.canvas import ERROR
from edgewise_core.values import JsonObject


def edges_of(links: list[Link], settings: Mapping[str, Settings], losses: list[Loss]) -> Iterator[JsonObject]:
    ids: set[str | None] = set()
    for link in links:
        ends, source = f"The edge from {link.source!r} to {link.target!r}", settings.get(link.source)
        if source is None or link.target not in settings:
            losses.append(Loss(code="dangling_edge", message=f"{ends} has lost one of its nodes."))
            continue
        handles = source.handles()
        is_stale = handles is not None and link.source_handle not in handles
        if is_stale or isinstance(source, Comment | Exit) or isinstance(settings[link.target], Comment):
            message = f"{ends}, from the handle {link.source_handle!r}, can never be taken."
            losses.append(Loss(node_id=link.source, code="edge_never_taken", message=message))
            continue
        if link.id and link.id in ids:
            losses.append(
                Loss(code="id_changed", message=f"{ends} has the id of another, and gets a new one.")
            )
        outcome = link.source_handle if handles is not None or link.source_handle == ERROR else None
        route = {"source": link.source, "target": link.target}
        yield route | given(id=None if link.id in ids else link.id, outcome=outcome, label=link.label)
        ids.add(link.id)
        if isinstance(source, SubWorkflow) and not source.fail_on_error and not outcome:
            yield route | {"outcome": ERROR}
