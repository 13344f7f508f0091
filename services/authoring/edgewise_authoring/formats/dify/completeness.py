"""YAML that is cut off is often still YAML. Only what Dify always writes shows that the end is missing."""

from edgewise_core.values import Json, JsonObject
from edgewise_platform.refusals import Invalid

_AFTER_A_NODES_DATA = ("id", "position", "type")


def refuse_cut_off(document: JsonObject) -> None:
    if lack := _lack(document):
        raise Invalid("broken_file", f"This Dify file seems to be cut off: {lack}. Export it again.")


def _lack(document: JsonObject) -> str | None:
    if isinstance(config := document.get("model_config"), dict) and not document.get("workflow"):
        is_last = "kind" in document and list(document)[-1] == "model_config" and "version" not in document
        return "it ends inside model_config" if is_last or not config.get("model") else None
    match document:
        case {"workflow": {"graph": {"nodes": list(nodes)} as graph}} if nodes:
            is_exported = "kind" in document or any(_has(each, "positionAbsolute") for each in nodes)
            return _lack_in(nodes, graph.get("edges")) if is_exported and list(graph)[-1] == "nodes" else None
    return "it has no nodes"


def _has(part: Json, key: str) -> bool:
    return isinstance(part, dict) and part.get(key) is not None


def _lack_in(nodes: list[Json], edges: Json) -> str | None:
    """For an export that ends with its nodes, where a whole one goes on to the viewport."""
    *others, last = nodes
    if any(
        all(_has(each, key) for each in others) and not _has(last, key)
        for key in _AFTER_A_NODES_DATA[: 3 if others else 1]
    ):
        return "its last node is not complete"
    ids = {str(each["id"]) for each in nodes if _has(each, "id")}
    ends = (
        each[end]
        for each in (edges if isinstance(edges, list) else ())
        for end in ("source", "target")
        if _has(each, end)
    )
    missing = next((end for end in map(str, ends) if end not in ids), None)
    return missing and f"it ends before the node {missing[:100]}"
