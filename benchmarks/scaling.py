"""How the cost of each request grows with the canvas, and with the length of its history.

Starts its own installation, and prints medians and their ratios. Compare only within one run.
"""

import argparse
import asyncio
import time
from collections import defaultdict
from statistics import median

from hosted import index_caught_up, scratch_home
from workloads import chain_of_additions

from edgewise import Client
from edgewise_core.values import JsonObject

SIZES = (400, 4000)
ROUNDS = 7
VERSIONS = 10_000
READS = 100


def chain_of(size: int, addend: int) -> JsonObject:
    """Another addend changes every node."""
    return chain_of_additions(size, {"value": 0}, addend)


async def timed(client: Client, method: str, path: str, body: JsonObject | None = None) -> float:
    """In milliseconds, to the last byte of the reply."""
    started = time.perf_counter()
    await client.send(method, path, body)
    return 1000 * (time.perf_counter() - started)


def report(title: str, columns: tuple[str, ...], samples: dict[str, dict[int, list[float]]]) -> None:
    print(f"\n| {title} | {columns[0]} | {columns[1]} | Ratio |\n|---|---|---|---|")
    for name, by_case in samples.items():
        first, second = map(median, by_case.values())
        print(f"| {name} | {first:.1f} ms | {second:.1f} ms | {second / first:.1f} |")


async def by_size(client: Client) -> None:
    samples: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for addend in range(ROUNDS + 1):
        for size in SIZES:
            at = f"/workflows/chain{size}"
            rename = {"op": "rename_node", "id": "done", "new_id": "finish"}
            requests: dict[str, tuple[str, str, JsonObject | None]] = {
                "Save, every node changed": ("PUT", at, chain_of(size, addend)),
                "Diff of that save": ("GET", f"{at}/diff", None),
                "Validate": ("POST", f"{at}/validate", {}),
                "First run, which compiles": ("POST", f"{at}/runs", {}),
                "Later run": ("POST", f"{at}/runs", {}),
                "Rename a node": ("POST", f"{at}/edits", {"operations": [rename]}),
            }
            for name, request in requests.items():
                took = await timed(client, *request)
                samples[name][size] += [took] if addend else []  # the first round only warms up
                await index_caught_up(client)
            if (await client.run(f"chain{size}")).output != {"x": size * addend}:
                raise SystemExit("The chain gave a wrong result.")
    report("Request", tuple(f"{size:,} nodes" for size in SIZES), samples)


async def by_age(client: Client) -> None:
    times = []
    for addend in range(VERSIONS):
        saved = await client.save_workflow("long", chain_of(3, addend))
        times.append(saved.version_info.created_at.isoformat().replace("+00:00", "Z"))
    await index_caught_up(client)
    samples: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for offset in range(READS):
        for case, index in enumerate((offset, VERSIONS - 1 - offset)):
            for name, query in (
                ("By number", f"at_version={index + 1}"),
                ("By time", f"as_of={times[index]}"),
            ):
                samples[name][case].append(await timed(client, "GET", f"/workflows/long?{query}"))
    report(f"Reading one of {VERSIONS:,} versions", (f"The first {READS}", f"The last {READS}"), samples)


async def main(client: Client, *, with_history: bool) -> None:
    async with client:
        await by_size(client)
        if with_history:
            await by_age(client)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-history", action="store_true", help="Measure only by the canvas's size")
    options = parser.parse_args()
    with scratch_home() as hosted, hosted.up():
        asyncio.run(main(hosted.client(), with_history=not options.no_history))
