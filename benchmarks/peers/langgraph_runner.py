"""LangGraph with its Postgres checkpointer, called directly. It runs in an environment of its own.

Each line of standard input asks for a measurement, and is answered by a line of figures.
"""

import json
import os
import sys
from itertools import pairwise
from typing import Any, TypedDict
from uuid import uuid4

import aiohttp
import uvloop
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.graph import END, START, StateGraph
from load import closed_loop
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool


class State(TypedDict, total=False):
    debt: float
    income: float
    ratio: float
    approved: bool
    x: int
    pong: bool


def decision(highest_ratio: float) -> StateGraph:
    async def ratio(state: State) -> State:
        return {"ratio": state["debt"] / state["income"]}

    async def is_low(state: State) -> bool:
        return state["ratio"] < highest_ratio

    async def approve(_state: State) -> State:
        return {"approved": True}

    async def decline(_state: State) -> State:
        return {"approved": False}

    graph = StateGraph(State).add_node("divide", ratio).add_node(approve).add_node(decline)
    graph.add_edge(START, "divide").add_edge("approve", END).add_edge("decline", END)
    return graph.add_conditional_edges("divide", is_low, {True: "approve", False: "decline"})


def chain(step: object, length: int) -> StateGraph:
    graph, names = StateGraph(State), [f"n{number}" for number in range(length)]
    for name in names:
        graph.add_node(name, step)
    for source, target in pairwise([START, *names, END]):
        graph.add_edge(source, target)
    return graph


async def measure(pool: AsyncConnectionPool, http: aiohttp.ClientSession, order: dict[str, Any]) -> object:
    async def add(state: State) -> State:
        return {"x": state["x"] + 1}

    async def ping(_state: State) -> State:
        async with http.get(order["ping_url"]) as response:
            return {"pong": (await response.json())["pong"]}

    size = order["size"]
    graph = (
        decision(size)
        if order["workload"] == "W1"
        else chain(add if order["workload"] == "W2" else ping, size)
    )
    # A saver locks around every query, so each caller has its own.
    compiled = [graph.compile(checkpointer=AsyncPostgresSaver(pool)) for _ in range(order["callers"])]

    async def call(caller: int, number: int) -> None:
        inputs, output = order["questions"][number % len(order["questions"])]
        config = {"configurable": {"thread_id": str(uuid4())}, "recursion_limit": 100}
        state = await compiled[caller].ainvoke(inputs, config, durability=order["durability"])
        if not output.items() <= state.items():
            raise SystemExit(f"LangGraph gave a wrong answer to {inputs}: {state}")

    return await closed_loop(call, order["callers"], order["seconds"])


async def main() -> None:
    options = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    async with (
        AsyncConnectionPool(os.environ["DATABASE_URL"], min_size=16, kwargs=options, open=False) as pool,
        aiohttp.ClientSession() as http,
    ):
        await AsyncPostgresSaver(pool).setup()
        print("ready", flush=True)
        for line in sys.stdin:
            print(json.dumps(await measure(pool, http, json.loads(line))), flush=True)


if __name__ == "__main__":
    uvloop.run(main())
