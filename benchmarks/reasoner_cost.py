"""What a suggestion for one dropped node costs beside a save, with no history and with one.

Starts its own installation, and goes through the API.
"""

import argparse
import asyncio
from itertools import count, pairwise
from pathlib import Path
from statistics import median

from drawn_graphs import read_corpus
from hosted import index_caught_up, scratch_home
from scaling import timed

from edgewise import Client
from edgewise_core.values import JsonObject

NODES = 50
ROUNDS = 21

_renamings = count()


async def measure(client: Client, when: str, nodes: list[JsonObject]) -> None:
    """Each round gives a node of the chain a new label and no edges, asks about it, and saves the canvas."""
    chain = {"nodes": nodes, "edges": [{"source": a["id"], "target": b["id"]} for a, b in pairwise(nodes)]}
    saves, suggestions = [], []
    for dropped in nodes[1 : ROUNDS + 1]:
        dropped["label"] += f" {next(_renamings)}"
        canvas = chain | {"edges": [edge for edge in chain["edges"] if dropped["id"] not in edge.values()]}
        await index_caught_up(client)
        question = canvas | {"node_id": dropped["id"], "use_model": False}
        suggestions.append(await timed(client, "POST", "/reason", question))
        saves.append(await timed(client, "PUT", "/workflows/timed", canvas))
    asked, saved = median(suggestions), median(saves)
    print(f"| {when} | {asked:.0f} ms | {saved:.0f} ms | {asked / saved:.1f} |", flush=True)


async def main(client: Client, canvases: list[JsonObject], workflows: int) -> None:
    linking = [node for canvas in canvases[::-1] for node in canvas["nodes"] if all(node["ports"].values())]
    nodes = [node | {"id": f"n{number}"} for number, node in enumerate(linking[:NODES])]
    history = canvases[:workflows]
    print(
        f"| History, beside {len(nodes)} nodes | Suggestion | Save | Saves a suggestion |\n|---|---|---|---|"
    )
    async with client:
        await measure(client, "None", nodes)
        for canvas in history:
            await client.create_workflow(canvas)
        await index_caught_up(client)
        await client.learn()
        await measure(client, f"{len(history)} workflows", nodes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--workflows", type=int, default=300, help="how many to learn from")
    given = parser.parse_args()
    graphs = [
        each.canvas.model_dump(exclude_unset=True)
        for each in read_corpus(given.corpus)
        if each.source == "n8n"
    ]
    # Only the learning that is asked for may run.
    with scratch_home(sweep_seconds="3600") as hosted, hosted.up():
        asyncio.run(main(hosted.client(), graphs, given.workflows))
