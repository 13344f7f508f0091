"""Each decision service as a workflow of its own."""

from edgewise.formats.building import FreeNames
from edgewise.formats.dmn import nodes as n
from edgewise_core.canvas import Canvas
from edgewise_core.values import JsonObject


def service_canvas(service: JsonObject, model: n.Nodes) -> Canvas:
    element = n.element_in(service)
    results = {n.element_in(model[each])["name"]: each for each in n.named_by(service, model, "outputs")}
    given = list(n.named_by(service, model, "input_decisions"))
    needed = n.needed_by([*results.values(), *given, *n.named_by(service, model, "input_data")], model, given)
    nodes = {node_id: node for node_id, node in model.items() if node_id in needed}
    for node_id in given:
        typed = {key: value for key, value in n.element_in(model[node_id]).items() if key != "needs"}
        nodes[node_id] = n.input_node(node_id, typed, typed["name"])
    for node_id, node in nodes.items():
        if node["type"] == n.SERVICE:
            nodes[node_id] = _stopped_if_short(node, given, model)
    outputs = {name: n.value_of(node_id) for name, node_id in results.items()}
    if "type" in element:
        node_id = FreeNames(set(nodes)).take(service["id"])
        entries = [{"name": name, "value": f"`{name.replace('`', '``')}`"} for name in results]
        logic = {"context": entries} if entries[1:] else entries[0]["value"]
        nodes[node_id] = {
            "id": node_id,
            "type": n.DECISION,
            "config": {"dmn": element, "logic": logic},
            "inputs": outputs,
        }
        outputs = {name: n.value_of(node_id, *[name] * (len(results) > 1)) for name in results}
    return n.canvas_of(nodes, outputs, name=element["name"], description=service.get("description", ""))


def _stopped_if_short(inner: JsonObject, given: list[str], model: n.Nodes) -> JsonObject:
    """For a service that this one calls. Where this one is given a decision, the canvas has only an input."""
    config, own = inner["config"], list(n.named_by(inner, model, "input_decisions"))
    evaluated = n.needed_by(n.named_by(inner, model, "outputs"), model, own) - set(own)
    if lacking := sorted(evaluated.intersection(given)):
        needs = f"the logic of {n.element_in(model[lacking[0]])['name']}"
        return inner | {"config": config | {"dmn": config["dmn"] | {"needs": needs}}}
    return inner
