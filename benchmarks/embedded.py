"""`edgewise.load` beside zen-engine with a static loader. It counts processor time, and starts no server."""

import argparse
import json
import random
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median
from time import process_time
from typing import NamedTuple, TypeAlias

from tables import rate_card
from workloads import HIGHEST_RATIO, canvas, question

from edgewise import Decider, load
from edgewise_core.values import JsonObject
from edgewise_core.values.wire import as_plain

ROUNDS = 9
Questions: TypeAlias = list[tuple[JsonObject, JsonObject]]


class Contest(NamedTuple):
    name: str
    canvas: JsonObject
    graph: JsonObject
    """The same decision, for zen-engine."""
    questions: Questions


def zen_graph(kind: str, content: JsonObject) -> JsonObject:
    nodes: list[JsonObject] = [
        {"id": "in", "name": "in", "type": "inputNode"},
        {"id": "decide", "name": "decide", "type": kind, "content": content},
        {"id": "out", "name": "out", "type": "outputNode"},
    ]
    edges = [{"id": b["id"], "sourceId": a["id"], "targetId": b["id"]} for a, b in pairwise(nodes)]
    return {"nodes": nodes, "edges": edges}


def zen_table(inputs: Sequence[str], output: str, rows: Sequence[Sequence[str]]) -> JsonObject:
    columns = [{"id": f"c{at}", "name": field, "field": field} for at, field in enumerate([*inputs, output])]
    rules = [
        {"_id": f"r{number}"} | {f"c{at}": cell for at, cell in enumerate(row)}
        for number, row in enumerate(rows)
    ]
    content = {"hitPolicy": "first", "inputs": columns[:-1], "outputs": columns[-1:], "rules": rules}
    return zen_graph("decisionTableNode", content)


def contests() -> Iterator[Contest]:
    graph = zen_table(["debt / income"], "approved", [[f"< {HIGHEST_RATIO}", "true"], ["", "false"]])
    yield Contest("W1", canvas("W1", ""), graph, [question("W1", number) for number in range(2000)])
    for size, count in ((100, 2000), (10_000, 100)):
        card = as_plain(rate_card(size))
        rows = [rule["when"] + rule["then"] for rule in card["nodes"][1]["config"]["rules"]]
        graph = zen_table(["amount", "months"], "fee", rows)
        at_random = random.Random(size).choices(range(size), k=count)  # noqa: S311
        for which, rules in (("the last", [size - 1] * count), ("any", at_random)):
            questions = [
                ({"amount": rule // 2 * 10 + at % 10, "months": 36 + rule % 2}, {"fee": rule})
                for at, rule in enumerate(rules)
            ]
            yield Contest(f"{size:,} rules, {which} matching", card, graph, questions)


def loaded(document: JsonObject) -> Decider:
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "workflow.json")).write_text(json.dumps(document))
        return load(file)


def seconds_each(decide: Decider, questions: Questions) -> float:
    began = process_time()
    for inputs, right in questions:
        if (given := decide(inputs).output) != right:
            raise SystemExit(f"Edgewise gave {given} for {inputs}.")
    return (process_time() - began) / len(questions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--zen", required=True, help="A Python that has zen-engine")
    command = [parser.parse_args().zen, "-I", Path(__file__).parent / "peers/zen_runner.py"]
    planned = list(contests())
    print("\n| One decision | Edgewise | zen-engine | Times as fast |\n|---|---|---|---|")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as zen:
        print(json.dumps({each.name: each.graph for each in planned}), file=zen.stdin, flush=True)
        for contest in planned:
            decide, ours, theirs = loaded(contest.canvas), [], []
            for _ in range(ROUNDS):
                ours.append(seconds_each(decide, contest.questions))
                print(json.dumps([contest.name, contest.questions]), file=zen.stdin, flush=True)
                theirs.append(float(next(zen.stdout or iter(()))))
            mine, other = median(ours) * 1e6, median(theirs) * 1e6
            print(f"| {contest.name} | {mine:,.0f} µs | {other:,.0f} µs | {other / mine:.1f} |")


if __name__ == "__main__":
    main()
