"""Gathers what a question may refer to, and has it read."""

import asyncio
import re
from collections import defaultdict
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Text, any_, func, literal, or_
from sqlalchemy.dialects.postgresql import ARRAY
from sqlmodel import col

from edgewise.models.common import Notice
from edgewise.models.queries import Plan
from edgewise_graphrag.planning.background import Background, Input, KnownWorkflow, Term
from edgewise_graphrag.planning.by_model import plan_by_model
from edgewise_graphrag.planning.lexicon import forms_of, phrase_at, words_of
from edgewise_graphrag.planning.names import loose_phrases, phrases
from edgewise_graphrag.planning.reading import MOST_WORDS, Reading, read
from edgewise_graphrag.planning.respelling import mended, slips_in, with_full_name
from edgewise_graphrag.planning.suppositions import SUPPOSING
from edgewise_graphrag.planning.tagging import EVENTS, SIGNS
from edgewise_graphrag.search.scope import Scope
from edgewise_graphrag.sql import pick
from edgewise_graphrag.tables import FactRow, TermRow
from edgewise_graphrag.words import name_key, telling_words
from edgewise_platform.llm import ModelError
from edgewise_platform.versions import PUBLICATIONS, VERSIONS

_SHORTEST_ID = 2
_MOST_WORKFLOWS = 200
_MOST_NAMES = 5000
_MOST_LOOKED_INTO = 4
_BY_A_PART = re.compile(
    r"\b(?:the|our|my) ((?:[\w-]+ ){1,3}?)(?:workflow|flow|automation|pipeline)\b(?!s)", re.IGNORECASE
)


async def reading_of(scope: Scope, asker: str, now: datetime) -> Reading:
    question = scope.question
    if question.plan:
        return Reading(question.plan.model_copy(update={"read_by": "caller"}, deep=True))
    if len(words_of(question.query)) > MOST_WORDS:
        background, reading = Background(now), Reading(Plan(read_by="builtin"))
    else:
        background, reading = await _read(scope, question.query, asker, now)
        for text in () if reading.is_sure else await _respellings(scope):
            if (again := await _read(scope, text, asker, now))[1].is_exact:
                background, reading = again
                break
    is_in_doubt = bool(reading.unread or reading.nearest or reading.unapplied)
    model = scope.parts.language_model
    if question.planner == "model" or (
        question.planner == "auto" and is_in_doubt and await model.serves(scope.tenant_id)
    ):
        try:
            return await plan_by_model(scope, background)
        except ModelError as error:
            message = f"The question was read without the language model. {error.message}"
            scope.warnings.append(Notice(code=error.code, message=message))
    return reading


async def _read(scope: Scope, text: str, asker: str, now: datetime) -> tuple[Background, Reading]:
    background = replace(await _background(scope, text, now), asker=asker)
    return background, await asyncio.to_thread(read, text, background)


async def _respellings(scope: Scope) -> list[str]:
    """The one that names a workflow comes first."""
    text = question = scope.question.query
    if slips := slips_in(question, scope.parts.encoder.knows):
        names = (
            pick(TermRow.folded)
            .distinct()
            .where(
                col(TermRow.tenant_id) == scope.tenant_id,
                col(TermRow.attribute).in_(("service", "type", "name", "tag")),
                (col(TermRow.attribute) != "name") | (col(TermRow.kind) != "node"),
            )
        )
        text = mended(question, slips, [name for (name,) in await scope.fetch(names.limit(_MOST_NAMES))])
    named = text
    if not scope.workflow_id:
        stems = [f"%{min(forms_of(word), key=len)}%" for word in telling_words(text)]
        query = pick(FactRow.workflow_id, FactRow.detail).where(
            scope.holds,
            col(FactRow.kind) == "workflow",
            func.concat(FactRow.workflow_id, FactRow.traits).ilike(any_(literal(stems, ARRAY(Text)))),
        )
        rows = await scope.fetch(query.limit(_MOST_WORKFLOWS + 1))
        named = (
            with_full_name(text, {row.workflow_id: row.detail["name"] for row in rows})
            if len(rows) <= _MOST_WORKFLOWS
            else text
        )
    return [each for each in dict.fromkeys((named, text)) if each != question]


async def _inputs(scope: Scope, named: list[str]) -> list[Input]:
    """Of the workflows that are named, or of all."""
    facts = pick(FactRow.workflow_id, FactRow.key, FactRow.detail).where(scope.holds)
    facts = facts.where(col(FactRow.workflow_id).in_(named)) if named and not scope.workflow_id else facts
    fields = await scope.fetch(
        facts.where(col(FactRow.kind) == "field", col(FactRow.key).startswith("input."))
    )
    workflows = await scope.fetch(facts.where(col(FactRow.kind) == "workflow")) if fields else ()
    names = {row.workflow_id: f"{row.detail['name']} {row.workflow_id}" for row in workflows}
    return [
        Input(row.workflow_id, names.get(row.workflow_id, ""), row.key, **row.detail["input"])
        for row in fields
    ]


async def _background(scope: Scope, text: str, now: datetime) -> Background:
    words = words_of(text)
    keys = literal(
        sorted({key for key, _ in (*phrases(text, words), *loose_phrases(text, words))}), ARRAY(Text)
    )
    query = pick(TermRow.key, TermRow.kind, TermRow.attribute, TermRow.value)
    terms = defaultdict(list)
    for key, *term in await scope.fetch(
        query.where(col(TermRow.tenant_id) == scope.tenant_id, col(TermRow.key) == any_(keys))
    ):
        terms[key].append(Term(*term))
    background = Background(now, dict(terms), await _workflows(scope, text, terms))
    if scope.workflow_id:
        here = KnownWorkflow(
            scope.workflow_id, scope.version or 0, await _node_keys(scope, scope.workflow_id)
        )
        others = {key: each for key, each in background.workflows.items() if each[0].id != here.id}
        background = replace(background, here=here, workflows=others)
    named = [each.id for found in background.workflows.values() for each in found]
    if SUPPOSING.search(text) or named or scope.workflow_id:
        background = replace(background, inputs=await _inputs(scope, [] if SUPPOSING.search(text) else named))
    meant = [found[1] for place in range(len(words)) if (found := phrase_at(words, place))]
    if abilities := {value for _, value in meant if value in SIGNS}:
        done = pick(TermRow.value).filter_by(tenant_id=scope.tenant_id, attribute="does")
        rows = await scope.fetch(done.where(col(TermRow.folded).in_(abilities)))
        background = replace(background, lacking=abilities - {value for (value,) in rows})
    meanings = (symbol for symbol, _ in meant)
    if not {*EVENTS, "means", "versions"}.isdisjoint(meanings) or {"did", "has"} & {
        each.text for each in words
    }:
        saved = pick(VERSIONS.c.created_by).where(VERSIONS.c.tenant_id == scope.tenant_id)
        published = pick(PUBLICATIONS.c.published_by).where(PUBLICATIONS.c.tenant_id == scope.tenant_id)
        authors = await scope.fetch(pick(saved.union(published).subquery()))
        background = replace(background, authors=[name for (name,) in authors])
    return background


async def _workflows(scope: Scope, text: str, terms: dict[str, list[Term]]) -> dict[str, list[KnownWorkflow]]:
    """Those that the question may name: by name, by id, or by some words, as in "the refund workflow"."""
    key_of = dict[str, str]()
    for part in _BY_A_PART.findall(text):
        query = pick(TermRow.value).filter_by(tenant_id=scope.tenant_id, attribute="name", kind="workflow")
        names = await scope.fetch(
            query.where(col(TermRow.folded).contains(part.strip().lower(), autoescape=True)).limit(2)
        )
        key_of |= {name: name_key(part) for (name,) in names if len(names) == 1}
    key_of |= {
        term.value: key for key, each in terms.items() for term in each if term[:2] == ("workflow", "name")
    }
    ids = [word for word in re.findall(r"[\w-]+", text) if re.search(r"[-_\d]", word)]
    if not (key_of or ids):
        return {}
    is_named = col(FactRow.traits).overlap(literal([f"name:{name}" for name in key_of], ARRAY(Text)))  # type: ignore[attr-defined]
    query = pick(FactRow.workflow_id, FactRow.detail, scope.latest_version(col(FactRow.workflow_id))).where(
        scope.owns(FactRow, with_others=True),
        scope.sees(FactRow, with_others=True),
        col(FactRow.kind) == "workflow",
        or_(is_named, col(FactRow.workflow_id).in_(ids)),
    )
    found, rows = defaultdict(list), await scope.fetch(query.limit(_MOST_WORKFLOWS))
    for workflow_id, detail, latest in rows:
        node_keys = await _node_keys(scope, workflow_id) if len(rows) <= _MOST_LOOKED_INTO else ()
        key = name_key(workflow_id) if workflow_id in ids else key_of.get(detail["name"][:255], "")
        found[key].append(KnownWorkflow(workflow_id, latest or 0, node_keys))
    return dict(found)


async def _node_keys(scope: Scope, workflow_id: str) -> set[str]:
    query = pick(FactRow.name_key, FactRow.type_key, FactRow.key).distinct()
    rows = await scope.fetch(query.filter_by(tenant_id=scope.tenant_id, workflow_id=workflow_id, kind="node"))
    return {name for title, kind, node_id in rows for name in (title, kind, _id_as_name(node_id)) if name}


def _id_as_name(node_id: str) -> str | None:
    key = name_key(node_id)
    return key if len(key) >= _SHORTEST_ID and not key.isdigit() else None
