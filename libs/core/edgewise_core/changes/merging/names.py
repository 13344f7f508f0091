"""Brings three canvases under the same names, so that one side's edits follow the other side's renames."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from itertools import count
from typing import NamedTuple, cast, get_args

from edgewise_core.canvas import Canvas
from edgewise_core.changes.aligning import unique_pairs
from edgewise_core.changes.editing import nodes, variables
from edgewise_core.changes.editing.draft import Draft, EditError
from edgewise_core.changes.editing.operations import VariableScope
from edgewise_core.changes.editing.rewriting import rewrite_node
from edgewise_core.changes.fields import is_table
from edgewise_core.changes.merging.values import Merger, Place, Three
from edgewise_core.changes.renames import edge_renames, node_renames, route_of, with_nodes_renamed
from edgewise_core.values import JsonObject, schemas
from edgewise_core.values.paths import MISSING, Path

_LONGEST_STEM = 240


class Named(NamedTuple):
    canvases: Three
    renamed: set[str]
    """The nodes of the base that a side renamed."""
    settled: dict[str, str]
    """Renames that resolutions ask for. They come last, so that no conflict's pointer depends on them."""


def under_same_names(merger: Merger, canvases: Three) -> Named:
    named = _with_same_node_ids(merger, canvases)
    return named._replace(canvases=_with_same_edge_ids(_with_same_fields(merger, named.canvases)))


def _identities(canvases: Three) -> list[Three]:
    """For each node, the id that it has in each canvas."""
    base = [node["id"] for node in canvases.base["nodes"]]
    origins: list[dict[str, str]] = []
    added: list[dict[str, str]] = []
    for side in canvases[1:]:
        renames, ids = node_renames(canvases.base, side), [node["id"] for node in side["nodes"]]
        staying = set(ids) - set(renames.values())
        origins.append({each: each for each in base if each in staying} | renames)
        known = set(origins[-1].values())
        added.append({each: each for each in ids if each not in known})
    return [Three(each, *(side.get(each, MISSING) for side in origins)) for each in base] + [
        Three(MISSING, *(side.get(each, MISSING) for side in added)) for each in added[0] | added[1]
    ]


def _wanted(ids: Three) -> str:
    return str(ids.or_else(ids.kept if ids.base is MISSING else ids.base).changed)


def _rank(ids: Three) -> tuple[bool, bool]:
    """Of two that want an id, one that a side removed gives way, and else one that only they call so."""
    return ids.base is not MISSING and MISSING in ids[1:], ids.ours != _wanted(ids)


def _with_same_node_ids(merger: Merger, canvases: Three) -> Named:
    identities = _identities(canvases)
    taken = {each for ids in identities for each in ids}
    by_id = canvases.map(lambda canvas: {node["id"]: node for node in canvas["nodes"]})

    def spare(stem: str) -> str:
        ids = (f"{stem[:_LONGEST_STEM]}_{number}" for number in count(2))
        taken.add(found := next(each for each in ids if each not in taken))
        return found

    holders: dict[str, Three] = {}
    settled: dict[str, str] = {}
    for ids in sorted(identities, key=_rank):
        name = asked = _wanted(ids)
        if rival := holders.get(asked):
            name = spare(asked)
            if not _rank(ids)[0]:
                both = Three(MISSING, by_id.ours[rival.ours], by_id.theirs[ids.theirs])
                reason = f"Two nodes were given this id. The one that you do not choose becomes {name}."
                if merger.side(both, ("nodes", asked, "id"), reason) == "theirs":
                    settled |= {asked: name, name: asked}
        holders[name] = ids
    for name, ids in holders.items():
        if MISSING not in ids and ids.is_contested:
            chosen = merger.whole(ids, ("nodes", ids.base, "id"), "Both renamed it.")
            if chosen != ids.ours:
                is_free = chosen not in holders and chosen not in settled.values()
                settled[name] = chosen if is_free else spare(chosen)
    mapped = (
        with_nodes_renamed(canvas, {ids[at]: name for name, ids in holders.items() if ids[at] is not MISSING})
        for at, canvas in enumerate(canvases)
    )
    renamed = {name for name, ids in holders.items() if ids.base not in (MISSING, _wanted(ids))}
    return Named(Three(*mapped), renamed, settled)


def _with_same_edge_ids(canvases: Three) -> Three:
    def with_ids(edges: list[JsonObject], new_ids: dict[str, str]) -> list[JsonObject]:
        return [edge | {"id": new_ids.get(edge["id"], edge["id"])} for edge in edges]

    base = canvases.base["edges"]
    ours, theirs = (with_ids(side["edges"], edge_renames(side["edges"], base)) for side in canvases[1:])
    known = {edge["id"] for edge in base}
    added = {route_of(edge): edge["id"] for edge in ours if edge["id"] not in known}
    our_ids = {edge["id"] for edge in ours}
    taken = known | our_ids | {edge["id"] for edge in theirs}
    new_ids = {}
    for edge in (each for each in theirs if each["id"] not in known):
        if route_of(edge) in added:
            new_ids[edge["id"]] = added.pop(route_of(edge))
        elif edge["id"] in our_ids:
            ids = (f"{edge['id'][:_LONGEST_STEM]}_{number}" for number in count(2))
            new_ids[edge["id"]] = next(each for each in ids if each not in taken)
    return Three(
        canvases.base, canvases.ours | {"edges": ours}, canvases.theirs | {"edges": with_ids(theirs, new_ids)}
    )


def readers(canvas: JsonObject) -> defaultdict[Place, set[str]]:
    """By the first two or three parts of a path, the nodes that have it. The contract counts as ''."""
    found: defaultdict[Place, set[str]] = defaultdict(set)

    def noting(reader: str) -> Callable[[Path], Path]:
        def note(path: Path) -> Path:
            for depth in (1, 2):
                found[path.root, *map(str, path.parts[:depth])].add(reader)
            return path

        return note

    for node in canvas["nodes"]:
        rewrite_node(node, noting(node["id"]))
    rewrite_node({"inputs": canvas["contract"].get("output_bindings", {})}, noting(""))
    return found


def _fields(canvas: JsonObject) -> dict[Place, set[str]]:
    """Each variable, output of a node and outcome of a node, with the nodes that use it."""
    users = readers(canvas)
    declared: list[Place] = [
        (scope, name)
        for scope in get_args(VariableScope)
        for name in schemas.property_names(canvas["contract"].get(scope, {}))
    ]
    for node in canvas["nodes"]:
        names, config = list(node.get("inputs", {})), node.get("config", {})
        for name in names if nodes.is_end(node) else ():
            users["output", name].add(node["id"])
        names = [column["name"] for column in config["outputs"]] if is_table(config) else names
        declared += [("nodes", node["id"], name) for name in names]
    for edge in (each for each in canvas["edges"] if "outcome" in each):
        declared.append(place := ("outcomes", edge["source"], edge["outcome"]))
        users[place].add(edge["target"])
    return {place: users[place] for place in declared}


def _field_renames(old: dict[Place, set[str]], new: dict[Place, set[str]]) -> Iterator[tuple[Place, Place]]:
    """One that went and one that came are the same if the same nodes use them."""

    def keyed(own: dict[Place, set[str]], other: dict[Place, set[str]]) -> Iterator[tuple[Place, Hashable]]:
        lasting = set().union(*other.values())
        for place in own.keys() - other.keys():
            users = frozenset(own[place] & lasting)
            yield place, (place[:-1], users) if users else None

    return unique_pairs(keyed(old, new), keyed(new, old))


def _with_same_fields(merger: Merger, canvases: Three) -> Three:
    fields = canvases.map(_fields)
    ours, theirs = (dict(_field_renames(fields.base, side)) for side in fields[1:])
    if not (ours or theirs):
        return canvases
    drafts = canvases.map(lambda canvas: Draft(Canvas.model_validate(canvas)))
    for old in sorted(ours | theirs):
        places = Three(old, ours.get(old, old), theirs.get(old, old))
        if places.ours not in fields.ours or places.theirs not in fields.theirs:
            continue
        names = places.map(lambda place: place[-1])
        new = merger.whole(names, (*old, "name"), "Both renamed it.") if names.is_contested else names.changed
        behind = [at for at in range(3) if names[at] != new]
        if not any((*old[:-1], new) in fields[at] for at in behind):
            with suppress(EditError):  # what cannot follow is merged as it is
                for at in reversed(behind):
                    _rename(drafts[at], places[at], new)
    return drafts.map(lambda draft: draft.canvas().model_dump())


def _rename(draft: Draft, place: Place, new: str) -> None:
    match place:
        case ("outcomes", node_id, old):
            nodes.rename_branch(draft, node_id, old, new)
        case ("nodes", node_id, old) if is_table(config := draft.node(node_id).get("config", {})):
            for column in (each for each in config["outputs"] if each["name"] == old):
                column["name"] = new
            draft.rename_in_paths(Path.of(*place), new)
        case ("nodes", node_id, old):
            nodes.rename_output(draft, node_id, old, new)
        case (scope, old):
            variables.rename(draft, cast("VariableScope", scope), old, new)
