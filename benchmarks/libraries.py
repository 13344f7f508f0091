"""Large libraries of generated workflows, for the search benchmark.

Embedding 100,000 texts takes ten minutes of CPU. So some workflows are saved through the API, and the rest
are copied from those in the database with other words. A copy's vector is its original's, moved by what the
exchanged words were seen to add to a vector.
"""

import random
import re
from collections.abc import Iterator

import asyncpg
import numpy as np
from hosted import Hosted, index_caught_up
from pgvector import HalfVector
from pgvector.asyncpg import register_vector

from edgewise import Client
from edgewise_core.values import JsonObject
from edgewise_graphrag.vectors.encoder import Vectors, unit

NODES, EDGES = 26, 50
TYPES = ("data-flow", "dependency", "conditional", "parallel", "transformation")
VERBS = """
    approve archive calculate cancel classify compare download encrypt escalate export fetch forecast inspect
    merge notify pay print publish refund reject renew review schedule sign store summarise translate verify
""".split()  # noqa: SIM905
QUALITIES = "overdue new foreign duplicate urgent monthly draft disputed".split()  # noqa: SIM905
THINGS = """
    invoice contract patient prescription shipment parcel mortgage payslip ticket complaint order booking
    flight photo video article recipe lesson exam certificate passport visa permit claim policy donation grant
    budget timesheet vacancy candidate supplier warehouse vehicle meter tariff lease repair recall survey
    subscription licence backup release incident sample diagnosis referral menu harvest
""".split()  # noqa: SIM905
_PLACES = {word: place for place, word in enumerate([*VERBS, *QUALITIES, *THINGS])}
_WORDS = re.compile(rf"\b(?:{'|'.join(_PLACES)})\b")

_COPY = """
INSERT INTO {table}
SELECT copied.* FROM generate_series(1, $1::int) copy, {table} original, jsonb_populate_record(
    original, jsonb_build_object('workflow_id', workflow_id || '-' || copy {changes})) copied
ORDER BY copy
"""
_CHANGES_TO_COPIES = {
    "authoring.workflows": "",
    "authoring.versions": ", 'canvas', '{}'::jsonb, 'details', '{}'::jsonb",  # which search does not read
    "graphrag.cursors": "",
    "graphrag.facts": """,
        'text_digest', text_digest || int4send(copy), 'heading_digest', heading_digest || int4send(copy),
        'confidence', CASE kind WHEN 'edge' THEN random() END""",
}


def step(chooser: random.Random, things: list[str]) -> str:
    return f"{chooser.choice(VERBS)} {chooser.choice(QUALITIES)} {chooser.choice(things)}"


def workflow(number: int) -> JsonObject:
    """About a few things, as real ones are. Hardly any two edges in a library have the same text."""
    chooser = random.Random(number)  # noqa: S311
    things = [THINGS[(3 * number + each) % len(THINGS)] for each in range(3)] + [chooser.choice(THINGS)]
    nodes = [{"id": f"n{each}", "type": "process", "label": step(chooser, things)} for each in range(NODES)]
    pairs = [(source, target) for target in range(NODES) for source in range(max(target - 4, 0), target)]
    edges = [
        {
            "source": f"n{source}",
            "target": f"n{target}",
            "relation_type": chooser.choice(TYPES),
            "relation_wording": {"confidence": round(chooser.random(), 4)},
        }
        for source, target in chooser.sample(pairs, EDGES)
    ]
    return {"name": " and ".join(things), "nodes": nodes, "edges": edges}


async def fill(hosted: Hosted, client: Client, relations: int, saved: int) -> None:
    """`saved` of the relations go through the API. A library that is full already is left as it is."""
    saved = min(saved, relations)
    for number in range(saved // EDGES):
        await client.save_workflow(f"w{number}", workflow(number))
    await index_caught_up(client)
    database = await asyncpg.connect(hosted.database_url)
    try:
        if await database.fetchval("SELECT count(*) FROM authoring.workflows") < relations // EDGES:
            async with database.transaction():
                await _multiply(database, relations // saved - 1)
            await database.execute("VACUUM ANALYZE")
    finally:
        await database.close()


async def _multiply(database: asyncpg.Connection, copies: int) -> None:
    """The vector index is built again at the end, which is far quicker than adding to it."""
    index = "graphrag.texts_by_meaning"
    definition = await database.fetchval("SELECT pg_get_indexdef($1::text::regclass)", index)
    await database.execute(f"DROP INDEX {index}; SELECT setseed(0)")
    for table, changes in _CHANGES_TO_COPIES.items():
        await database.execute(_COPY.format(table=table, changes=changes), copies)
    await register_vector(database)
    columns = ["tenant_id", "digest", "text", "model", "embedding"]
    texts = await database.fetch(f"SELECT {', '.join(columns)} FROM graphrag.texts")  # noqa: S608
    await database.copy_records_to_table(
        "texts", schema_name="graphrag", columns=columns, records=_copies_of(texts, copies)
    )
    await database.execute(f"SET maintenance_work_mem = '1GB'; {definition}")


def _copies_of(texts: list[asyncpg.Record], copies: int) -> Iterator[tuple[object, ...]]:
    originals = [row["text"] for row in texts]
    vectors = np.array([row["embedding"].to_numpy() for row in texts], np.float32)
    shares = _shares(originals)
    meanings = np.linalg.lstsq(shares, vectors)[0]
    for copy in range(1, copies + 1):
        reworded = _reworded(originals, random.Random(copy))  # noqa: S311
        moved = unit(vectors + (_shares(reworded) - shares) @ meanings)
        for row, text, vector in zip(texts, reworded, moved, strict=True):
            yield row["tenant_id"], row["digest"] + copy.to_bytes(4), text, row["model"], HalfVector(vector)


def _reworded(texts: list[str], chooser: random.Random) -> list[str]:
    others = [word for words in (VERBS, QUALITIES, THINGS) for word in chooser.sample(words, len(words))]
    return [_WORDS.sub(lambda word: others[_PLACES[word[0]]], text) for text in texts]


def _shares(texts: list[str]) -> Vectors:
    """A row for each text, with how much each word counts in it."""
    places = ([_PLACES[word] for word in _WORDS.findall(text)] for text in texts)
    return unit(np.array([np.bincount(each, minlength=len(_PLACES)) for each in places], np.float32))
