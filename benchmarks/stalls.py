"""How W1 fares while the same installation does something heavy, again and again."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import count
from statistics import median

import uvloop
from contest import CALLERS, edgewise_entry
from hosted import index_caught_up, scratch_home
from load import Figures
from workloads import chain_of_additions

from edgewise import Client
from edgewise_core.values import JsonObject

ROUNDS = 3
SECONDS = 5
LEARNT_WORKFLOWS = 40
BUSY_CODE = """
def main(inputs):
    total = 0
    for n in range(20_000_000):
        total += n % 7
    return {"n": total}
"""

_serials = count()


def with_new_labels(size: int) -> JsonObject:
    """So that all of it has to be embedded."""
    chain = chain_of_additions(size, {"path": "input.x"}, 1)
    return chain | {"nodes": [node | {"label": f"Add fee {next(_serials)}"} for node in chain["nodes"]]}


async def idle(_client: Client) -> None:
    await asyncio.sleep(SECONDS)


async def index(client: Client) -> None:
    await client.save_workflow("indexed", with_new_labels(100))
    await index_caught_up(client)


async def learn(client: Client) -> None:
    await client.save_workflow("learnt0", with_new_labels(10))
    await client.learn()


async def prove(client: Client) -> None:
    await client.prove("W2")


async def run_code(client: Client) -> None:
    if (run := await client.run("busy")).status != "succeeded":
        raise SystemExit(f"The code did not succeed: {run.error}")


BURDENS = {"Nothing": idle, "Indexing": index, "Learning": learn, "A proof": prove, "Busy code": run_code}


async def prepare(client: Client) -> None:
    code = {"id": "code", "type": "code", "config": {"source": BUSY_CODE, "outputs": {"n": "integer"}}}
    await client.save_workflow("busy", {"nodes": [code]})
    for number in range(LEARNT_WORKFLOWS):
        await client.save_workflow(f"learnt{number}", with_new_labels(10))


async def while_repeating(burden: Callable[[], Awaitable[None]], measuring: Awaitable[Figures]) -> Figures:
    measured = asyncio.ensure_future(measuring)
    while not measured.done():
        await burden()
    return await measured


async def main() -> None:
    samples: dict[str, list[Figures]] = defaultdict(list)
    with scratch_home() as hosted, hosted.up():
        edgewise = await edgewise_entry("Edgewise", hosted, "", ("W1", "W2"))
        async with hosted.client() as client:
            await prepare(client)
            for name, burden in list(BURDENS.items()) * ROUNDS:
                await index_caught_up(client)
                await client.learn()  # or it would begin unasked, in another's turn
                measuring = edgewise.measure("W1", CALLERS, SECONDS)
                samples[name].append(await while_repeating(partial(burden, client), measuring))
    print(f"\n| Meanwhile | Runs a second at {CALLERS} | p99 | Of the undisturbed p99 |\n|---|---|---|---|")
    undisturbed = median(figures.p99_ms for figures in samples["Nothing"])
    for name, turns in samples.items():
        rate, p99 = median(each.per_second for each in turns), median(each.p99_ms for each in turns)
        print(f"| {name} | {rate:,.0f} | {p99:.0f} ms | {p99 / undisturbed:.1f} |")


if __name__ == "__main__":
    uvloop.run(main())
