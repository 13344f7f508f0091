"""How W1 fares while another tenant does something heavy, again and again."""

import argparse
import asyncio
import secrets
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import count
from statistics import median

import aiohttp
import uvloop
from contest import CALLERS, edgewise_entry
from hosted import index_caught_up, scratch_home
from load import Figures
from workloads import canvas, chain_of_additions

from edgewise import Client
from edgewise_core.values import JsonObject
from edgewise_core.values.wire import dump_json

ROUNDS = 3
SECONDS = 5
LEARNT_WORKFLOWS = 40
AT_ONCE = 4
KEY = secrets.token_hex(16)
"""Of the busy tenant."""
QUESTIONS = ("Which workflows add a fee?", "Where is a charge worked out?", "What changed today?", "fee")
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


async def send(client: Client, method: str, requests: list[tuple[str, bytes]], *statuses: int) -> None:
    """All at once. The replies are not parsed, which would hold up the callers that are being timed."""

    async def one(path: str, body: bytes) -> None:
        async with http.request(method, path, data=body) as response:
            reply = await response.read()
        if response.status not in statuses:
            raise SystemExit(f"{path} gave {response.status}: {reply[:500]!r}")

    async with aiohttp.ClientSession(client.url, headers={"authorization": f"Bearer {KEY}"}) as http:
        await asyncio.gather(*(one(*request) for request in requests))


INVALID = dump_json({"inputs": {"items": [{"n": "one"}] * 200_000}})
LONG = dump_json({"inputs": {"items": [{"n": n} for n in range(10_000)]}})
LARGE = [dump_json(chain_of_additions(1000, {"path": "input.x"}, addend)) for addend in (1, 2)]
_saves = count()


async def send_invalid(client: Client) -> None:
    await send(client, "POST", [("/workflows/long/runs", INVALID)] * AT_ONCE, 422)


async def save_large(client: Client) -> None:
    body = LARGE[next(_saves) % 2]
    await send(client, "PUT", [(f"/workflows/large{number}", body) for number in range(AT_ONCE)], 200, 201)


async def run_long(client: Client) -> None:
    await send(client, "POST", [("/workflows/long/runs", LONG)] * AT_ONCE, 201)


async def ask(client: Client) -> None:
    await send(client, "POST", [("/query", dump_json({"query": each})) for each in QUESTIONS], 200)


BURDENS = {
    "nothing": idle,
    "indexing": index,
    "learning": learn,
    "proofs": prove,
    "code": run_code,
    "invalid": send_invalid,
    "runs": run_long,
    "queries": ask,
    "saves": save_large,
}


def gathering() -> JsonObject:
    """Appends each item to a list in the state."""
    items = {"type": "array", "items": {"type": "object", "properties": {"n": {"type": "integer"}}}}
    each = {"id": "each", "type": "iteration", "inputs": {"items": {"path": "input.items"}}}
    add = {
        "id": "add",
        "type": "process",
        "parent": "each",
        "writes": {"state.seen": {"path": "context.item"}},
    }
    contract = {
        "input": {"type": "object", "properties": {"items": items}, "required": ["items"]},
        "state": {"type": "object", "properties": {"seen": items | {"reducer": "append"}}},
    }
    return {"nodes": [each, add], "contract": contract}


async def prepare(client: Client) -> None:
    code = {"id": "code", "type": "code", "config": {"source": BUSY_CODE, "outputs": {"n": "integer"}}}
    await client.save_workflow("busy", {"nodes": [code]})
    await client.save_workflow("long", gathering())
    await client.save_workflow("W2", canvas("W2", ""))
    for number in range(LEARNT_WORKFLOWS):
        await client.save_workflow(f"learnt{number}", with_new_labels(10))


async def while_repeating(burden: Callable[[], Awaitable[None]], measuring: Awaitable[Figures]) -> Figures:
    measured = asyncio.ensure_future(measuring)
    while not measured.done():
        await burden()
    return await measured


async def main(names: list[str], rounds: int) -> None:
    samples: dict[str, list[Figures]] = defaultdict(list)
    with scratch_home(api_key=KEY) as hosted, hosted.up():
        async with hosted.client() as client:
            hosted.key = (await client.create_tenant("Timed")).api_key
            edgewise = await edgewise_entry("Edgewise", hosted, "", ("W1",))
            await prepare(client)
            for name in ["nothing", *names] * rounds:
                await index_caught_up(client)
                await client.learn()  # or it would begin unasked, in another's turn
                measuring = edgewise.measure("W1", CALLERS, SECONDS)
                samples[name].append(await while_repeating(partial(BURDENS[name], client), measuring))
    print(f"\n| Meanwhile | Runs a second at {CALLERS} | p99 | Of the undisturbed p99 |\n|---|---|---|---|")
    undisturbed = median(figures.p99_ms for figures in samples["nothing"])
    for name, turns in samples.items():
        rate, p99 = median(each.per_second for each in turns), median(each.p99_ms for each in turns)
        print(f"| {name} | {rate:,.0f} | {p99:.0f} ms | {p99 / undisturbed:.1f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(BURDENS)[1:], default=list(BURDENS)[1:])
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    options = parser.parse_args()
    uvloop.run(main(options.only, options.rounds))
