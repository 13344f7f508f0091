"""Gathers what a question may refer to, and has it read."""

import asyncio
from dataclasses import replace
from datetime import datetime
from uuid import UUID

from sqlalchemy import Text, func, literal, or_, tuple_
from sqlalchemy.dialects.postgresql import ARRAY
from sqlmodel import col, select

from edgewise.models.common import Notice
from edgewise.models.queries import Plan, Question
from edgewise_graphrag.language_model import LanguageModel
from edgewise_graphrag.planning.by_model import plan_by_model
from edgewise_graphrag.planning.caveats import caveats
from edgewise_graphrag.planning.lexicon import tokens_of
from edgewise_graphrag.planning.names import phrases
from edgewise_graphrag.planning.reading import MOST_WORDS, Background, read
from edgewise_graphrag.tables import FactRow
from edgewise_graphrag.words import name_key
from edgewise_platform.database import Database, Session
from edgewise_platform.llm import ModelError
from edgewise_platform.versions import VERSIONS, Head
from edgewise_platform.web.callers import Caller

_SHORTEST_ID = 2
_OF_CHANGES = frozenset({"changed", "modified", "added", "removed", "by", "do", "has"})


class Planner:
    def __init__(self, database: Database, model: LanguageModel) -> None:
        self._database = database
        self._model = model

    async def plan(
        self, question: Question, caller: Caller, head: Head | None, now: datetime, warnings: list[Notice]
    ) -> Plan:
        """`head` is None for a question about all workflows."""
        if question.plan:
            return question.plan.model_copy(update={"read_by": "caller"}, deep=True)
        text, tenant_id = question.query, caller.tenant_id
        background = Background(now, latest_version=head.latest if head else None, asker=caller.user)
        if question.planner == "model":
            try:
                return await plan_by_model(self._model, text, background)
            except ModelError as error:
                message = f"The question was read without the language model. {error.message}"
                warnings.append(Notice(code=error.code, message=message))
        tokens = tokens_of(text)
        if len(tokens) > MOST_WORDS:
            return Plan(read_by="builtin")
        async with self._database.session() as session:
            if head:
                names = await _names_in_workflow(session, tenant_id, head.workflow_id)
            else:
                names = await _names_among(session, tenant_id, {key for key, _ in phrases(text, tokens)})
            is_about_changes = any(token.symbol in _OF_CHANGES for token in tokens)
            authors = await _authors(session, tenant_id, head) if is_about_changes else []
        plan = await asyncio.to_thread(read, text, replace(background, names=names, authors=authors))
        warnings += caveats(text, plan, now)
        return plan


async def _names_in_workflow(session: Session, tenant_id: UUID, workflow_id: str) -> set[str]:
    """The titles, types and ids that its nodes have had in any version."""
    query = select(FactRow.name_key, FactRow.type_key, FactRow.key).distinct()
    rows = await session.exec(query.filter_by(tenant_id=tenant_id, workflow_id=workflow_id, kind="node"))
    names = {name for title, kind, node_id in rows for name in (title, kind, _id_as_name(node_id))}
    return {name for name in names if name}


def _id_as_name(node_id: str) -> str | None:
    key = name_key(node_id)
    return key if len(key) >= _SHORTEST_ID and not key.isdigit() else None


async def _names_among(session: Session, tenant_id: UUID, keys: set[str]) -> set[str]:
    asked = func.unnest(literal(sorted(keys), ARRAY(Text))).column_valued("phrase")
    # The next entry of an index. Asked for an equal one, PostgreSQL may scan the table for each phrase.
    entries = [(col(name), col(FactRow.tenant_id)) for name in (FactRow.name_key, FactRow.type_key)]
    wanted = tuple_(asked, literal(tenant_id))
    is_a_name = (
        select(tuple_(*entry) == wanted)
        .where(tuple_(*entry) >= wanted)
        .order_by(*entry)
        .limit(1)
        .scalar_subquery()
        for entry in entries
    )
    return set(await session.exec(select(asked).where(or_(*is_a_name))))


async def _authors(session: Session, tenant_id: UUID, head: Head | None) -> list[str]:
    query = select(VERSIONS.c.created_by).distinct().where(VERSIONS.c.tenant_id == tenant_id)
    return list(
        await session.exec(query.where(VERSIONS.c.workflow_id == head.workflow_id) if head else query)
    )
