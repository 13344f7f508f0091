"""The least that a stored decision can cost: a bare FastAPI endpoint with one insert."""

import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import asyncpg
from fastapi import FastAPI
from pydantic import BaseModel

HIGHEST_RATIO = 0.4


class Application(BaseModel):
    debt: float
    income: float


@asynccontextmanager
async def connected(app: FastAPI) -> AsyncIterator[None]:
    async with asyncpg.create_pool(os.environ["DATABASE_URL"], min_size=16, max_size=16) as app.state.pool:
        await app.state.pool.execute("CREATE TABLE decisions (id bigserial PRIMARY KEY, decision jsonb)")
        yield


app = FastAPI(lifespan=connected)


@app.post("/W1")
async def decide(application: Application) -> dict[str, bool]:
    output = {"approved": application.debt / application.income < HIGHEST_RATIO}
    decision = json.dumps({"inputs": application.model_dump(), "output": output})
    await app.state.pool.execute("INSERT INTO decisions (decision) VALUES ($1)", decision)
    return output
