"""The selections that the intents `changes`, `mismatches`, `containing` and `list` are short for."""

from edgewise.models.queries import Mention, Plan, SearchType
from edgewise.models.selections import (
    Criterion,
    During,
    Has,
    InVersions,
    Like,
    NoneMet,
    Selection,
    SetName,
    all_of,
    any_of,
    is_,
)


def selection_of(plan: Plan, search_type: SearchType) -> Selection | None:
    nodes = list(map(_node, plan.mentions))
    at_an_end = [any_of(Has(has="source", where=node), Has(has="target", where=node)) for node in nodes]
    match plan.intent:
        case "changes":
            touching = (Has(has="nodes", where=node) for node in nodes)
            return Selection(of="changes", where=all_of(*touching, *_bounds(plan)))
        case "mismatches":
            return Selection(of="edges", where=all_of(is_("feature", "mismatch"), *at_an_end))
        case "containing":
            had = [Has(has="nodes", where=_node(each)) for each in plan.mentions if not each.absent]
            lacked = [
                NoneMet(none=[Has(has="nodes", where=_node(each))]) for each in plan.mentions if each.absent
            ]
            needed = [any_of(*had)] if plan.needs == "any" and had else had
            return Selection(of="workflows", where=all_of(*needed, *lacked))
        case "list":
            name: SetName = "edges" if search_type == "edges" or plan.relation_type else "nodes"
            name = "workflows" if search_type == "workflows" and not (nodes or plan.relation_type) else name
            return Selection(of=name, where=all_of(*(at_an_end if name == "edges" else nodes)))
    return plan.select


def _node(mention: Mention) -> Criterion:
    return is_("id", *mention.node_ids) if mention.node_ids else Like(like=mention.text)


def _bounds(plan: Plan) -> list[Criterion]:
    bounds: list[Criterion] = []
    if plan.version or plan.since_version is not None or plan.last_versions:
        first = None if plan.since_version is None else plan.since_version + 1
        bounds.append(InVersions(first=first, last=plan.version, newest=plan.last_versions))
    if plan.since or plan.until:
        bounds.append(During(since=plan.since, until=plan.until))
    if plan.author:
        bounds.append(is_("author", plan.author))
    return [*bounds, is_("action", *plan.actions)] if plan.actions else bounds
