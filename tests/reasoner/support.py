from tests.canvases import node


def reason(api, nodes, edges=(), **options):
    return api.ok("POST", "/reason", {"nodes": nodes, "edges": list(edges), **options})


def external(node_id, needs=None, gives=None, kind="x", **fields):
    inputs = {name: {"type": own, "required": True} for name, own in (needs or {}).items()}
    outputs = {name: {"type": own} for name, own in (gives or {}).items()}
    return node(node_id, kind, ports={"inputs": inputs, "outputs": outputs}, **fields)


def confidences(reply):
    return {(edge["source"], edge["target"]): edge["confidence"] for edge in reply["suggested_edges"]}
