"""How the cost of a decision table grows with its rules. It counts processor time, and starts no server."""

import gc
import random
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from time import process_time

from edgewise.models.proofs import ProofRequest
from edgewise_core.analysis.completion import complete
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.validation import validate
from edgewise_core.canvas import Canvas
from edgewise_core.changes.diff import diff
from edgewise_core.language.scope import REVISION
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.running.program import VersionRef, compile_program
from edgewise_core.running.rehearsal import CONTEXT
from edgewise_core.running.results import Succeeded
from edgewise_core.running.setup import Setup
from edgewise_core.running.walk import Walk
from edgewise_core.values import JsonObject
from edgewise_core.values.limits import Limits
from edgewise_reasoner.proofs.job import Job, Source
from edgewise_reasoner.proofs.worker import prove

SIZES = (100, 1_000, 10_000)
RUNS = 5_000
TERMS = ("<= 36", "> 36")


PROOF_SECONDS = ProofRequest().seconds


def rate_card(size: int, first: int = 0) -> Canvas:
    """Each rule has a band of ten amounts, and one of two terms."""
    rules = [
        {"id": f"r{at}", "when": [f"[{at // 2 * 10}..{at // 2 * 10 + 10})", TERMS[at % 2]], "then": [str(at)]}
        for at in range(first, size)
    ]
    return canvas_of(rules, {name: {"type": "integer"} for name in ("amount", "months")})


def price_grid() -> Canvas:
    """1,000 rules of five columns, with one gap, one overlap and one rule that never fires."""
    scores = ["< 600", *(f"[{low}..{low + 50})" for low in range(600, 750, 50)), ">= 750"]
    amounts = ["< 5000", *(f"[{low}..{low + 5000})" for low in range(5000, 20_000, 5000)), ">= 20000"]
    regions = ['"North"', '"South"', '"East"', '"West"', 'not("North", "South", "East", "West")']
    days = [
        '< @"2025-01-01"',
        *(f'[@"{y}-01-01"..@"{y + 1}-01-01")' for y in (2025, 2026)),
        '>= @"2027-01-01"',
    ]
    tests = [list(cells) for cells in product(scores, amounts, regions, days, TERMS)]
    tests[500][-1], tests[-1][0] = "<= 37", "(700..701)"
    rules = [{"id": f"r{at}", "when": cells, "then": [str(at)]} for at, cells in enumerate(tests)]
    whole, text = {"type": "integer"}, {"type": "string"}
    fields = {
        "score": whole,
        "amount": whole,
        "region": text,
        "day": text | {"format": "date"},
        "months": whole,
    }
    return canvas_of(rules, fields)


def canvas_of(rules: Sequence[JsonObject], fields: JsonObject) -> Canvas:
    columns = [{"name": name, "formula": f"input.{name}"} for name in fields]
    config = {"inputs": columns, "outputs": [{"name": "fee"}], "rules": rules}
    return Canvas.model_validate(
        {
            "contract": {"input": {"type": "object", "properties": fields, "required": list(fields)}},
            "nodes": [
                {"id": "start", "type": "start"},
                {"id": "price", "type": "decision_table", "config": config},
                {"id": "end", "type": "end", "inputs": {"fee": {"path": "nodes.price.fee"}}},
            ],
            "edges": [
                {"id": "in", "source": "start", "target": "price"},
                {"id": "out", "source": "price", "target": "end"},
            ],
        }
    )


def seconds(work: Callable[[], object]) -> float:
    gc.collect()  # or one measurement pays for the garbage of another
    began = process_time()
    work()
    return process_time() - began


def check_as_a_save_does(canvas: Canvas) -> None:
    if findings := validate(Flow(complete(canvas, Catalog(), None), Catalog())):
        raise SystemExit(findings[0].message)


def measure(size: int) -> list[float]:
    canvas, setup = rate_card(size), Setup(context=CONTEXT, limits=Limits(), revision=REVISION)
    saving = seconds(partial(check_as_a_save_does, canvas))
    diffing = seconds(partial(diff, rate_card(size, first=1), canvas))
    program = compile_program(VersionRef("card", 1), complete(canvas, Catalog(), None), Catalog(), None)

    def run(rules: list[int]) -> None:
        for rule in rules:
            walk = Walk(program, {"amount": rule // 2 * 10 + 3, "months": 36 + rule % 2}, setup)
            walk.advance()
            if not walk.ending or walk.ending.result != Succeeded("ok", {"fee": rule}):
                raise SystemExit(f"Rule {rule} gave {walk.ending}.")

    indexing = seconds(partial(run, [0]))
    rules = random.Random(size).choices(range(size), k=RUNS)  # noqa: S311
    first, again = (seconds(partial(run, rules)) / RUNS for _ in range(2))
    return [first, again, indexing, saving, diffing]


def proof_seconds(*rules: JsonObject) -> float:
    """Of the table's analysis, or else of these rules."""
    source = Source(VersionRef("grid", 1), complete(price_grid(), Catalog(), None), Catalog())
    request = ProofRequest.model_validate({"rules": list(rules), "explore": not rules})
    began = process_time()
    proof = prove(Job(request, [source], Limits()))
    spent = process_time() - began
    for found in proof.tables if not rules else ():
        counts = [len(found.gaps), len(found.overlaps), len(found.never_fire), len(found.unsettled)]
        if counts != [1, 1, 1, 0]:
            raise SystemExit(f"The analysis gave {found}.")
    for each in proof.rules:
        print(f"The rule {each.name} takes {spent:.1f} s: {each.verdict}.")
    return spent


def main() -> None:
    print("| Rules | A run | The same runs again | Indexing, once | Checking a save | A diff |")
    print("|---|---|---|---|---|---|")
    runs = []
    for size in SIZES:
        first, again, *once = measure(size)
        runs.append(first)
        cells = [f"{each * 1e6:,.0f} µs" for each in (first, again)] + [
            f"{each * 1e3:,.0f} ms" for each in once
        ]
        print(f"| {size:,} | {' | '.join(cells)} |")
    print(f"\nA run of {SIZES[-1]:,} rules costs {runs[-1] / runs[0]:.1f} times one of {SIZES[0]}.")
    print(f"Analysing 1,000 rules of five columns takes {proof_seconds():.1f} s, of {PROOF_SECONDS:g}.")
    proof_seconds({"name": "never_fails", "never_fails": True})
    rising = {"input": "input.amount", "output": "output.fee", "direction": "never_falls"}
    proof_seconds({"name": "monotonic", "monotonic": rising})


if __name__ == "__main__":
    main()
