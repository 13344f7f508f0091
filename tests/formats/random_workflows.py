"""Random workflows with every construct that Python export writes, and with values that often do not fit."""

from decimal import Decimal

from edgewise_core.canvas.diagnostics import errors_in
from edgewise_core.language.conditions import COMPARATORS
from edgewise_core.language.operators.calculations import calculation, operand_count
from edgewise_core.nodes.calculation import CALCULATIONS
from tests.canvases import canvas, node, path, value
from tests.core.support import diagnostics
from tests.formats.random_formulas import Formulas

AWKWARD = ['"""', "\\", "a\nimport os", "{x}", "class", "\u2028é", "run", "state", "x\0", "'", "# no", "ﬁnd"]
VALUES = [
    0,
    1,
    2.5,
    -3,
    1.0,
    True,
    False,
    None,
    "",
    "a",
    "Ab",
    "1",
    "2026-03-01",
    [],
    [1, 2],
    ["b", "A", "b"],
]
VALUES += [
    [0, 3],
    {"k": 1},
    {"k": {"j": 2}},
    [{"k": 2}, {"k": 1}],
    ["2026-01-01", "2026-12-31"],
    *AWKWARD[:4],
    0.1,
    Decimal("0.10000000000000000001"),
]
INPUT = {
    "type": "object",
    "properties": {
        "n": {"type": "number", "maximum": 2.5},
        "A text": {"type": "string", "default": "Ab"},
        "list": {"type": "array", "default": [2, 1, 2]},
        "any": {},
    },
    "required": ["n"],
}
STATE = {
    "log": {"default": [], "reducer": "append"},
    "total": {"type": "number", "default": 0, "reducer": "add", "maximum": 12},
    "seen": {"reducer": "set_union"},
    "most": {"reducer": "max"},
    "sum": {"reducer": "add"},
    "object": {"reducer": "merge_object"},
    "x": {"default": 1},
    "y": {},
}
OPERATIONS = ["set", "append", "extend", "combine", "add", "subtract", "multiply", "divide"]
OUTCOMES = {"condition": ["p", "q", "r"], "pause": ["approved", "rejected"], "sub_workflow": ["ok", "other"]}
OUTPUTS = {"calculation": ".result", "variable_aggregator": ".result", "llm-inference": ".output"}
OUTPUTS |= {"iteration": ".results", "list_operator": ".result", "compute": ".result"}


def random_inputs(random):
    optional = {
        "any": random.choice(VALUES),
        "A text": random.choice(["a", "b\n"]),
        "list": random.choice(VALUES[13:17]),
    }
    return {
        "n": random.choice([0, 1, 2, -1.5, 2.5, 0.1, Decimal("1.00000000000000000001")] * 4 + [3, "1"])
    } | {name: each for name, each in optional.items() if random.random() < 0.7}


def random_workflow(random, **callees):
    """A valid one."""
    while True:
        document = _Builder(random, callees).build()
        if not errors_in(diagnostics(document, **callees)):
            return document


class _Builder:
    def __init__(self, random, callees):
        self.random, self.pick, self.callees = random, random.choice, callees
        self.nodes, self.edges = [], []
        self.fans_out, self.wildness = self.chance(0.5), self.pick([0, 0.1, 0.5])

    def chance(self, share):
        return self.random.random() < share

    def build(self):
        self.has_state, has_answers = self.chance(0.7), self.chance(0.3)
        self.kinds = ["condition"] * 5 + ["calculation"] * 2 + ["process", "llm-inference", "pause"]
        self.kinds += ["variable_aggregator", "list_operator", "compute", "compute"] + [
            "answer"
        ] * 2 * has_answers
        self.kinds += ["variable_assignment"] * self.has_state + ["sub_workflow"] * len(self.callees)
        self.level(
            None, ["input.n", 'input["A text"]', "input.list", "input.any"], self.random.randint(3, 12), 0
        )
        contract = {"input": INPUT, "outcomes": ["ok", "other"]}
        if self.has_state:
            bindings = {name: {"path": f"state.{name}", "default": "none"} for name in STATE}
            contract |= {"state": {"properties": STATE}, "output_bindings": bindings}
        numbers = {"numbers": "binary"} if self.chance(0.4) else {}
        return {"name": self.pick(AWKWARD)} | numbers | canvas(self.nodes, self.edges, **contract)

    def level(self, parent, outer, size, depth):
        """Returns the paths that its nodes give."""
        gives, open_ways, all_ways = {}, [], []
        for number in range(size):
            is_last = number and self.chance(0.5 if number > size - 3 else 0.1)
            containers = ["iteration", "loop"] if depth < 2 else []
            kind = ("exit" if parent else "end") if is_last else self.pick(self.kinds + containers)
            ways = all_ways if self.fans_out else open_ways
            if number and not ways:
                break
            count = min(len(ways), self.pick([1, 1, 2, 3]) - (self.fans_out and self.chance(0.1)))
            taken = self.random.sample(ways, count)
            open_ways = [way for way in open_ways if way not in taken]
            node_id = f"{self.pick('abcdef')}{len(self.nodes)}"
            self.edges += [
                {"source": source, "outcome": outcome, "target": node_id} for source, outcome in taken
            ]
            readable = list(dict.fromkeys(outer + [each for source, _ in taken for each in gives[source]]))
            readable += [f"nodes.{source}.error.code" for source, outcome in taken if outcome == "error"]
            made = node(node_id, kind, parent=parent, label=self.pick([None, *AWKWARD]))
            made["join"] = "all" if self.fans_out and self.chance(0.3) else "any"
            self.nodes.append(made)
            made |= self.settings(made, readable, depth)
            own = [f"nodes.{node_id}{OUTPUTS.get(kind, '.stopped_by' * (kind == 'loop'))}"]
            may_fail = self.chance(0.3)
            if may_fail and own == [
                f"nodes.{node_id}"
            ]:  # that would have the failure's wording, which differs
                own = []
            made["writes"] = self.writes(node_id, readable + own)
            gives[node_id] = readable + own
            outcomes = [] if is_last else OUTCOMES.get(kind, [None])
            if outcomes[1:] and self.chance(0.2):
                outcomes = [None, *outcomes] if self.fans_out else [None]
            added = [(node_id, outcome) for outcome in outcomes + ["error"] * may_fail]
            open_ways, all_ways = open_ways + added, all_ways + added
        return [each for paths in gives.values() for each in paths]

    def writes(self, node_id, readable):
        if not self.has_state:
            return {}
        writes = {"state.log": value(node_id)} if self.chance(0.7) else {}
        if self.chance(0.4):
            name = self.pick([*STATE, "object.inner"])
            fitting = {
                "total": 5,
                "seen": [1, True, node_id],
                "most": node_id,
                "sum": node_id,
                "object": {node_id: 1},
            }
            is_wild = name not in fitting or self.chance(self.wildness)
            writes[f"state.{name}"] = self.unchecked(readable) if is_wild else value(fitting[name])
        return writes

    def unchecked(self, readable):
        """Validation cannot tell its type."""
        return {"first": [self.expression(readable), *[value(self.pick(VALUES))] * self.chance(0.5)]}

    def expression(self, readable, depth=0):  # noqa: PLR0911 - one for each form
        readable = readable + ["state.log", "state.total", "state.x"] * (self.has_state and not depth)
        if self.chance(0.15):
            return self.formula(readable, self.pick(["number", "list", "any"]))
        target = self.pick(readable)
        match self.pick(["path"] * 4 + ["value", "default", "template"] + ["array", "object"] * (depth < 2)):
            case "path" if self.chance(self.wildness) or "nodes" not in target:
                return path(
                    target
                    + self.pick([".k", "[0]", ""])
                    * (target in ("input.any", "state.x") and self.chance(self.wildness))
                )
            case "value":
                return value(self.pick(VALUES))
            case "template":
                printer = self.pick(
                    ["", "|python", '|format(".1f")'] if self.chance(self.wildness) else ["|optional"]
                )
                return {"template": f"{self.pick(AWKWARD)}{{{{ {target}{printer} }}}}"}
            case "array":
                return {"array": [self.expression(readable, depth + 1) for _ in range(2)]}
            case "object":
                return {"object": {self.pick(["k", *AWKWARD]): self.expression(readable, depth + 1)}}
        return {"path": target, "default": self.pick(VALUES)}

    def formula(self, readable, kind):
        others = [each for each in readable if self.chance(self.wildness) and '"' not in each]
        return {"formula": Formulas(self.random, others, self.wildness / 4).whole(kind, 2)}

    def number(self, readable):
        if self.chance(self.wildness):
            return self.unchecked(readable)
        return self.pick([path("input.n"), value(self.pick([0.5, 1, 2]))])

    def test(self, readable):
        op = self.pick(list(COMPARATORS))
        right = value(self.pick([r"^\w+$", r"[\d]", "b$"])) if op == "matches" else self.expression(readable)
        return op, right if COMPARATORS[op].takes_right else None

    def condition(self, readable):
        if self.chance(0.25):
            parts = [self.condition(readable) for _ in range(self.pick([1, 2]))]
            return self.pick([{"all": parts}, {"any": parts}, {"not": parts[0]}])
        if self.chance(0.25):
            return self.formula(readable, "test")
        if self.chance(self.wildness + 0.1):
            op, right = self.test(readable)
            return {
                "left": self.expression(readable),
                "op": op,
                "right": right,
                "ignore_case": self.chance(0.3),
            }
        return {
            "left": path("input.n"),
            "op": self.pick(["lt", "gte", "eq"]),
            "right": value(self.pick([0, 1, 2])),
        }

    def settings(self, made, readable, depth):
        if made["type"] in ("iteration", "loop"):
            return self.container(made, readable, depth)
        config, inputs = getattr(self, made["type"].replace("-", "_") + "_node", lambda _: ({}, {}))(readable)
        return {"config": config, "inputs": inputs}

    def container(self, made, readable, depth):
        is_loop = made["type"] == "loop"
        outer = [each for each in readable if not each.startswith(("context.item", "context.key"))]
        outer += ["context.index", f"context.rounds.{made['id']}"] + ["context.item", "context.key"] * (
            not is_loop
        )
        inside = self.level(made["id"], outer, self.random.randint(1, 5), depth + 1)
        config = {"collect": self.expression(inside), "flatten": self.chance(0.3)}
        if is_loop:
            tests = {"while": self.condition(outer), "until": self.condition(inside)}
            return {
                "config": config | {"max_rounds": 3} | {k: v for k, v in tests.items() if self.chance(0.4)}
            }
        config |= {
            "mode": self.pick(["isolated", "sequential"]),
            "on_error": self.pick(["fail", "skip", "collect"]),
        }
        items = self.unchecked(readable) if self.chance(self.wildness) else path("input.list")
        return {"config": config, "inputs": {"items": items}}

    def condition_node(self, readable):
        outcomes = self.pick([["p", "q"], ["p", "q"], ["p", "q", "p"], ["q", "r", "p"]])
        branches = [{"outcome": outcome, "when": self.condition(readable)} for outcome in outcomes]
        return {"branches": branches, "otherwise": "r", "may_end": True}, {}

    def calculation_node(self, readable):
        operator = self.pick(CALCULATIONS)
        operands = {
            "array": [self.number(readable) for _ in range(operand_count(calculation(operator)) or 3)]
        }
        operands = self.unchecked(readable) if self.chance(self.wildness) else operands
        return {"operator": operator, "count_booleans": self.chance(0.5)}, {"operands": operands}

    def compute_node(self, readable):
        others = {"other": self.expression(readable)} if self.chance(0.3) else {}
        return {}, others | {"result": self.formula(readable, "number")}

    def variable_aggregator_node(self, readable):
        mode = self.pick(["first", "array", "concat", "merge", "object"][: 5 if self.wildness else 3])
        values = (
            self.unchecked(readable)
            if mode == "object"
            else {"array": [self.expression(readable) for _ in "ab"]}
        )
        return {"mode": mode, "separator": "\n", "deep": self.chance(0.5), "flatten": self.chance(0.5)}, {
            "values": values
        }

    def list_operator_node(self, readable):
        op, right = self.test(readable) if self.chance(self.wildness) else ("neq", self.number(readable))
        key = self.pick(["", "k"]) if self.chance(self.wildness) else ""
        filters = [{"key": key, "op": op, "value": right, "negate": self.chance(0.3)}] * self.pick([0, 1])
        sort = [{"key": key, "descending": self.chance(0.5), "ignore_case": self.chance(0.5)}] * self.pick(
            [0, 1]
        )
        inputs = {"items": self.unchecked(readable) if self.chance(self.wildness) else path("input.list")}
        inputs |= {self.pick(["offset", "limit"]): {"first": [self.pick([value(1), path("input.n")])]}}
        return {"filters": filters, "unique": self.chance(0.5), "sort": sort}, inputs

    def variable_assignment_node(self, readable):
        changes = [
            {
                "operation": self.pick(OPERATIONS),
                "value": self.pick([self.number, self.expression])(readable),
            },
            {"operation": self.pick(["clear", "remove_first", "remove_last"])},
            {"operation": "set", "value": self.expression(readable)},
        ]
        chosen = self.random.sample(changes, 2) if self.wildness else changes[2:]
        return {
            "assignments": [each | {"target": path(self.pick(["state.x", "state.y"]))} for each in chosen]
        }, {}

    def llm_inference_node(self, readable):
        return {}, {"prompt": {"template": f"{{{{ {self.pick(readable)} | optional }}}}"}}

    def sub_workflow_node(self, readable):
        inputs = {"n": self.number(readable), "any": self.expression(readable)}
        return {"workflow_id": self.pick(list(self.callees))}, inputs

    def answer_node(self, readable):
        return {}, {"text": self.expression(readable)}

    def end_node(self, readable):
        inputs = {
            name: self.expression(readable) for name in self.random.sample(["a", "b", "c"], self.pick([1, 2]))
        }
        casts = ["boolean", "string", "python_string"] + ["number", "json"] * bool(self.wildness)
        cast = {min(inputs): self.pick(casts)} if self.chance(0.4) else {}
        return {"outcome": self.pick(["ok", "other"]), "cast": cast}, inputs
