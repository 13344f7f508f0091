"""n8n in one main process, called by webhook, with the fastest of its expression engines."""

import asyncio
import json
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

from contest import Contestant, over_http
from hosted import sql
from workloads import ADDITIONS, CALLS, HIGHEST_RATIO, WORKLOADS, Workload
from yarl import URL

from edgewise_core.values import Json, JsonObject
from peers.hosting import first_answer, free_port, new_database, running

_SWITCHED_OFF = (
    "DIAGNOSTICS",
    "TEMPLATES",
    "DYNAMIC_BANNERS",
    "LICENSE_AUTO_RENEW",
    "VERSION_NOTIFICATIONS",
    "VERSION_NOTIFICATIONS_WHATS_NEW",
)


@dataclass(frozen=True)
class N8n:
    command: str
    environment: dict[str, str]
    database_url: str

    def url_of(self, workload: Workload) -> str:
        return f"http://127.0.0.1:{self.environment['N8N_PORT']}/webhook/{workload}"

    @asynccontextmanager
    async def up(self) -> AsyncIterator[asyncio.subprocess.Process]:
        async with running([self.command, "start"], self.environment) as process:
            await first_answer(self.url_of("W1"))
            yield process

    def entry(self) -> Contestant:
        succeeded = "SELECT count(*) FROM execution_entity WHERE status = 'success'"
        return Contestant(
            "n8n", partial(over_http, self.url_of, None), partial(sql, self.database_url, succeeded)
        )


@asynccontextmanager
async def prepared_n8n(command: str, server_url: str, ping_url: str) -> AsyncIterator[N8n]:
    database_url = await new_database(server_url, "n8n")
    with tempfile.TemporaryDirectory() as folder:
        n8n = N8n(command, _environment(folder, URL(database_url)), database_url)
        file = Path(folder, "workflows.json")
        await asyncio.to_thread(
            file.write_text, json.dumps([_workflow(name, ping_url) for name in WORKLOADS])
        )
        publishing = (("publish:workflow", f"--id={name}") for name in WORKLOADS)
        for arguments in (("import:workflow", f"--input={file}"), *publishing):
            async with running([command, *arguments], n8n.environment) as process:
                if await process.wait():
                    raise SystemExit(f"n8n {arguments[0]} failed.")
        yield n8n


def _environment(folder: str, database: URL) -> dict[str, str]:
    return {
        "NODE_ENV": "production",
        "N8N_USER_FOLDER": folder,
        "N8N_LISTEN_ADDRESS": "127.0.0.1",
        "N8N_PORT": str(free_port()),
        "N8N_RUNNERS_BROKER_LISTEN_ADDRESS": "127.0.0.1",
        "N8N_RUNNERS_BROKER_PORT": str(free_port()),
        "N8N_EXPRESSION_ENGINE": "legacy",
        "N8N_DISABLED_MODULES": "mcp-registry,community-packages,agents,instance-ai,otel",
        **{f"N8N_{name}_ENABLED": "false" for name in _SWITCHED_OFF},
        "EXECUTIONS_DATA_PRUNE": "false",
        "EXECUTIONS_DATA_SAVE_ON_SUCCESS": "all",
        "DB_TYPE": "postgresdb",
        "DB_POSTGRESDB_HOST": str(database.host),
        "DB_POSTGRESDB_PORT": str(database.port),
        "DB_POSTGRESDB_DATABASE": database.name,
        "DB_POSTGRESDB_USER": str(database.user),
        "DB_POSTGRESDB_PASSWORD": str(database.password),
        "DB_POSTGRESDB_POOL_SIZE": "16",
    }


def _node(name: str, kind: str, version: float, parameters: JsonObject) -> JsonObject:
    typed = {"type": f"n8n-nodes-base.{kind}", "typeVersion": version}
    return {"id": name, "name": name, **typed, "position": [0, 0], "parameters": parameters}


def _setting(name: str, field: str, kind: str, value: Json) -> JsonObject:
    assignment = {"id": field, "name": field, "type": kind, "value": value}
    return _node(name, "set", 3.4, {"assignments": {"assignments": [assignment]}, "options": {}})


def _workflow(workload: Workload, ping_url: str) -> JsonObject:
    hook = _node("hook", "webhook", 2, {"httpMethod": "POST", "path": workload, "responseMode": "lastNode"})
    nodes = [hook | {"webhookId": workload}]
    if workload == "W1":
        is_low = {
            "leftValue": "={{ $json.body.debt / $json.body.income }}",
            "operator": {"type": "number", "operation": "lt"},
            "rightValue": HIGHEST_RATIO,
        }
        options = {"version": 2, "caseSensitive": True, "typeValidation": "strict"}
        conditions = {"conditions": [is_low], "combinator": "and", "options": options}
        nodes.append(_node("test", "if", 2.2, {"conditions": conditions}))
        nodes += [_setting(name, "approved", "boolean", name == "approve") for name in ("approve", "decline")]
        outputs = {"hook": ["test"], "test": ["approve", "decline"]}
    else:
        if workload == "W2":
            sources = ["$json.body.x", *["$json.x"] * (ADDITIONS - 1)]
            nodes += [
                _setting(f"n{at}", "x", "number", f"={{{{ {x} + 1 }}}}") for at, x in enumerate(sources)
            ]
        else:
            nodes += [_node(f"n{at}", "httpRequest", 4.2, {"url": ping_url}) for at in range(CALLS)]
        outputs = {source["name"]: [target["name"]] for source, target in pairwise(nodes)}
    connections = {
        source: {"main": [[{"node": target, "type": "main", "index": 0}] for target in targets]}
        for source, targets in outputs.items()
    }
    settings = {"executionOrder": "v1"}
    return {
        "id": workload,
        "name": workload,
        "nodes": nodes,
        "connections": connections,
        "settings": settings,
    }
