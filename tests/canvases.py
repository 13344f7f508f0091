"""Short ways to write canvases."""

from itertools import pairwise

START = {"id": "start", "type": "start"}


def value(literal):
    return {"value": literal}


def path(text):
    return {"path": text}


def node(node_id, node_type="process", **fields):
    return {"id": node_id, "type": node_type, **fields}


def end(node_id="done", **inputs):
    return node(node_id, "end", inputs=inputs)


def calculation(node_id, operator, *operands):
    return node(
        node_id, "calculation", config={"operator": operator}, inputs={"operands": {"array": list(operands)}}
    )


def below(node_id, left, limit):
    when = {"left": path(left), "op": "lt", "right": value(limit)}
    return node(
        node_id, "condition", config={"branches": [{"outcome": "yes", "when": when}], "otherwise": "no"}
    )


def call(node_id, workflow_id, **inputs):
    return node(node_id, "sub_workflow", config={"workflow_id": workflow_id}, inputs=inputs)


def effect(node_id, prompt=None, **fields):
    return node(node_id, "llm-inference", inputs={"prompt": prompt or value("hello")}, **fields)


def chain(*node_ids):
    return [{"source": source, "target": target} for source, target in pairwise(node_ids)]


def on(source, **targets):
    return [{"source": source, "outcome": outcome, "target": target} for outcome, target in targets.items()]


def fields(**properties):
    """The schema of an object whose properties are all required."""
    typed = {name: {"type": kind} if isinstance(kind, str) else kind for name, kind in properties.items()}
    return {"type": "object", "properties": typed, "required": list(typed)}


def state(**properties):
    return {"type": "object", "properties": properties}


def canvas(nodes, edges=None, **contract):
    """Without edges, the nodes are joined in a line."""
    line = chain(*(each["id"] for each in nodes))
    return {"contract": contract, "nodes": nodes, "edges": line if edges is None else edges}


def loan(limit=0.4):
    nodes = [
        START,
        calculation("ratio", "divide", path("input.debt"), path("input.income")) | {"label": "Debt ratio"},
        below("low", "nodes.ratio.result", limit),
        end("approve", result=value("approve")),
        end("decline", result=value("decline")),
    ]
    edges = chain("start", "ratio", "low") + on("low", yes="approve", no="decline")
    return {"name": "Loan"} | canvas(nodes, edges, input=fields(income="number", debt="number"))


def clone(node_id="clone"):
    return node(
        node_id, "clone-repo", label=node_id.title(), inputs={"repo": value("https://example.com/a.git")}
    )


ANALYZE = node("analyze", "analyze-code", label="Analyze")
SCAN = node("scan", "security-scan", label="Scan")
REPORT = node("report", "report", label="Report")


def links(edges):
    return [(edge["source"], edge["target"]) for edge in edges]


def inside(container, *nodes):
    return [each | {"parent": container} for each in nodes]


def each_of(node_id, items, **config):
    return node(node_id, "iteration", config=config, inputs={"items": items})


def post(node_id, url, body=None, **fields):
    inputs = {"url": value(url)} | ({"body": body} if body else {}) | fields.pop("inputs", {})
    config = {"method": "POST"} | fields.pop("config", {})
    return node(node_id, "http_request", config=config, inputs=inputs, **fields)


def pause(node_id, **config):
    return node(node_id, "pause", config=config)
