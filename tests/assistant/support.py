from httpx_sse import connect_sse

CHATS = "/assistant/conversations"


def decision(variable, comparator, value=None, **fields):
    condition = {"input_id": variable, "comparator": comparator, "value": value}
    return {"type": "decision", "condition": condition, **fields}


def admission(age=18):
    """As a model would describe the picture."""
    return {
        "name": "Admission",
        "variables": [{"name": "Age", "type": "number"}],
        "nodes": [
            {"id": "s", "type": "start"},
            decision("Age", "gte", age, id="d"),
            {"id": "y", "type": "end", "label": "admit"},
            {"id": "n", "type": "end", "label": "refuse"},
        ],
        "connections": [
            {"from": "s", "to": "d"},
            {"from": "d", "to": "y", "label": "Yes"},
            {"from": "d", "to": "n"},
        ],
        "doubts": [],
    }


def operations(chart):
    nodes = [{"op": "add_node", **node} for node in chart["nodes"]]
    return nodes + [{"op": "add_connection", **line} for line in chart["connections"]]


def chain(*nodes):
    """The operations that add a start, and these nodes in a row after it."""
    listed = [{"id": f"n{index}", **node} for index, node in enumerate([{"type": "start"}, *nodes])]
    lines = [{"from": f"n{index}", "to": f"n{index + 1}"} for index in range(len(nodes))]
    return operations({"nodes": listed, "connections": lines})


def holder_of(installation, api, role):
    return installation.client(api.ok("POST", "/keys", {"name": role, "role": role})["api_key"])


class Built:
    """A workflow that is made and changed through `/tools`."""

    def __init__(self, api, output_type="string", **variables):
        self.api = api
        self.id = api.ok("POST", "/tools/create_workflow", {"name": "Built", "output_type": output_type})[
            "workflow_id"
        ]
        self.path = f"/workflows/{self.id}"
        for name, kind in variables.items():
            self.use("add_workflow_variable", name=name, type=kind)

    def use(self, tool, **arguments):
        return self.api.ok("POST", f"/tools/{tool}", {"workflow_id": self.id, **arguments})

    def refused(self, status, code, tool, **arguments):
        return self.api.refused(
            status, code, "POST", f"/tools/{tool}", {"workflow_id": self.id, **arguments}
        )["detail"]

    def batch(self, listed):
        return self.use("batch_edit_workflow", operations=listed)["ids"]["nodes"]

    def result(self, **inputs):
        run = self.use("execute_workflow", input_values=inputs)
        assert run["status"] == "succeeded", run
        return run["output"]["result"]


class Talk:
    def __init__(self, api, **fields):
        self.api = api
        self.path = f"{CHATS}/{api.ok('POST', CHATS, fields)['id']}"

    def events(self, text="Go", **fields):
        with connect_sse(self.api, "POST", f"{self.path}/messages", json={"text": text, **fields}) as source:
            yield from (sent.json() for sent in source.iter_sse() if sent.data)

    def turn(self, text="Go", **fields):
        return list(self.events(text, **fields))[-1]["turn"]

    def turns(self):
        return self.api.ok("GET", f"{self.path}/turns")["items"]
