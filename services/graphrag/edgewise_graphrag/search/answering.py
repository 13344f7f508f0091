"""From a question to its reply."""

import asyncio
import re
import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from sqlalchemy import func
from sqlmodel import select

from edgewise.models.common import FieldError, Notice
from edgewise.models.queries import (
    Alternative,
    Answer,
    EdgeResult,
    LibraryQuery,
    Plan,
    Result,
    Routes,
    SearchType,
    WorkflowQuery,
)
from edgewise.models.selections import Is
from edgewise_graphrag.index import backlog
from edgewise_graphrag.parts import Parts
from edgewise_graphrag.planning.planner import reading_of
from edgewise_graphrag.planning.reading import Reading
from edgewise_graphrag.search.cursor import Cursor
from edgewise_graphrag.search.following import follow
from edgewise_graphrag.search.freshness import INDEX_WAIT_SECONDS, refuse_if_exact, wait_for_facts
from edgewise_graphrag.search.graph import Link
from edgewise_graphrag.search.paths import routes_to
from edgewise_graphrag.search.results import origins_of, results_of
from edgewise_graphrag.search.scope import NodeRef, Page, Scope
from edgewise_graphrag.search.summary import answer_in_words
from edgewise_graphrag.search.walking import links_in, way_between
from edgewise_graphrag.selecting.correcting import conditions_of
from edgewise_graphrag.selecting.shorthand import selection_of
from edgewise_graphrag.selecting.wording import in_words
from edgewise_graphrag.sql import pick
from edgewise_graphrag.tables import INDEX_FORMAT, CursorRow
from edgewise_platform.database import Session
from edgewise_platform.refusals import Invalid
from edgewise_platform.rollouts import ROLLOUTS
from edgewise_platform.web.callers import Caller

_MOST_ENDS = 10
"""Of the nodes that each mention of a path is linked to, as routes are listed for every pair."""


async def ask_workflow(parts: Parts, caller: Caller, workflow_id: str, question: WorkflowQuery) -> Answer:
    started, tenant_id, versions = time.perf_counter(), caller.tenant_id, parts.versions
    async with parts.database.session() as session:
        head = await versions.head(session, tenant_id, workflow_id)
        cursor = await _cursor(session, question.cursor)
        cursor.latest_version = min(cursor.latest_version or head.latest, head.latest)
        head = replace(head, latest=cursor.latest_version)
        version = min(
            await versions.choose(session, tenant_id, head, question.version, question.as_of), head.latest
        )
    await parts.encoder.wait_for_start()
    indexed, searchable = await _progress(parts, caller, workflow_id)
    if searchable < version:  # so that a client reads its own write
        await parts.indexer.catch_up(tenant_id, workflow_id, INDEX_WAIT_SECONDS)
        indexed, searchable = await _progress(parts, caller, workflow_id)

    moment = min(question.as_of or cursor.asked_at, cursor.asked_at)
    scope = Scope(parts, question, tenant_id, moment, workflow_id, version)
    reading = await reading_of(scope, caller.user, cursor.asked_at)
    if reading.plan.workflow_id not in (None, workflow_id):
        scope = replace(scope, workflow_id=None, version=None)
    if not (question.version or question.as_of) or not scope.workflow_id:
        scope = await _as_planned(scope, reading.plan)
    version = scope.version or 0
    if question.target_node_id and version:
        async with parts.database.session() as session:
            canvas = await versions.canvas(session, tenant_id, scope.workflow_id or workflow_id, version)
        if all(node.id != question.target_node_id for node in canvas.nodes):
            error = FieldError(pointer="/target_node_id", detail=f"Version {version} has no such node")
            raise Invalid.fields("invalid_request", [error])
    if scope.workflow_id != workflow_id:
        refuse_if_exact(reading, scope.workflow_id, await wait_for_facts(parts, tenant_id, moment))
    else:
        refuse_if_exact(reading, workflow_id, [workflow_id] if indexed < version else [])
        scope = replace(scope, version=min(version, indexed))
        if searchable < version:
            message = (
                f"Version {version} is still being indexed, so results may be missing. Ask again shortly."
            )
            scope.warnings.append(Notice(code="index_behind", message=message))

    answer = await _answer(scope, reading, question.search_type, cursor)
    answer.workflow_id, answer.version, answer.indexed_version = scope.workflow_id, version or None, indexed
    if question.find_paths and answer.results:
        answer.paths = await _paths(scope, scope.workflow_id or workflow_id, question, answer)
    return _timed(answer, started)


async def ask_library(parts: Parts, caller: Caller, question: LibraryQuery) -> Answer:
    started, tenant_id = time.perf_counter(), caller.tenant_id
    await parts.encoder.wait_for_start()
    async with parts.database.session() as session:
        cursor = await _cursor(session, question.cursor)
        pending = await backlog.pending(session, tenant_id, parts.encoder)
    moment = min(question.as_of or cursor.asked_at, cursor.asked_at)
    scope, behind = Scope(parts, question, tenant_id, moment), set[str]()
    if pending:
        await parts.indexer.rebuild_if_outdated(tenant_id)  # facts in another format may not be readable
        behind.update(await wait_for_facts(parts, tenant_id, moment))
        async with parts.database.session() as session:
            pending = await backlog.pending(session, tenant_id, parts.encoder)
    if pending:
        message = f"Versions still being indexed: {pending:,}. Results may be missing; ask again shortly."
        scope.warnings.append(Notice(code="index_behind", message=message))
    reading = await reading_of(scope, caller.user, cursor.asked_at)
    scope = await _as_planned(scope, reading.plan)
    refuse_if_exact(reading, scope.workflow_id, behind)
    return _timed(await _answer(scope, reading, question.search_type, cursor), started)


async def _as_planned(scope: Scope, plan: Plan) -> Scope:
    """The workflow, the time and the version that a plan looks at. Version 0 has no facts."""
    versions, is_a_view = scope.parts.versions, plan.intent != "changes"
    if is_a_view and plan.until and not scope.question.as_of:
        scope = replace(scope, moment=min(plan.until, scope.moment))
    workflow_id = plan.workflow_id or scope.workflow_id
    if workflow_id is None:
        return replace(scope, is_live=plan.live)
    if scope.workflow_id and not (plan.live or (is_a_view and (plan.version or plan.until))):
        return scope
    async with scope.parts.database.session() as session:
        head = await versions.head(session, scope.tenant_id, workflow_id)
        if is_a_view and plan.version:
            version = head.existing(plan.version)
        elif plan.live:
            version = (await session.exec(select(scope.live_version(workflow_id)))).one()
        else:
            version = (
                await session.exec(select(replace(scope, workflow_id=None).latest_version(workflow_id)))
            ).one()
    return replace(scope, workflow_id=workflow_id, version=version or 0)


async def _cursor(session: Session, sent: str | None) -> Cursor:
    if sent:
        return Cursor.read(sent)
    now: datetime = (
        await session.exec(select(func.clock_timestamp()))
    ).one()  # the clock that dates versions
    return Cursor(asked_at=now)


async def _answer(scope: Scope, reading: Reading, search_type: SearchType, cursor: Cursor) -> Answer:
    question, plan = scope.question, reading.plan
    scope, wanted = _filtered(scope, plan), _narrowed(search_type, plan, scope)
    selection = selection_of(plan, wanted)
    names = await _names_in(scope, [plan, *filter(None, [reading.nearest])])
    if plan.intent == "search" and (name := names.get(plan.workflow_id or "")):
        # Every fact of a workflow is equally about its name.
        rest = re.sub(
            rf"(?:\b(?:in|of) )?(?:the )?{re.escape(name)}", " ", question.query, flags=re.IGNORECASE
        )
        scope = replace(
            scope, question=scope.question.model_copy(update={"query": rest.strip() or question.query})
        )
    page = Page([], 0) if reading.unread else await follow(scope, plan, selection, wanted, cursor.offset)
    is_clear = not selection and set(scope.guessed.values()) <= {1}  # a walk from one node that is described
    if scope.guessed and not is_clear and plan.intent != "search" and plan.read_by != "caller":
        # The plan is offered instead, and whoever sends it has agreed to the guess.
        page, reading = Page([], 0), replace(reading, unread=list(scope.guessed), cause="unknown_node")
    cursor.check(question, plan, scope.workflow_id)
    results, has_more = await results_of(scope, page.hits), page.total > cursor.offset + len(page.hits)
    others = _alternatives(reading)
    answer = Answer(
        query=question.query,
        search_type=search_type,
        plan=plan,
        reading="" if reading.unread else in_words(plan, selection, names),
        conditions=list(conditions_of(plan, names))
        if question.include_reasoning and not reading.unread
        else [],
        unread=reading.unread,
        alternatives=[Alternative(reading=in_words(each, each.select, names), plan=each) for each in others],
        results=results,
        tally=list(page.tally),
        total_count=page.total,
        has_more=has_more,
        next_cursor=cursor.after(len(page.hits)) if has_more else None,
        ranking_profile=question.ranking_profile,
        execution_time_ms=0,
    )
    if plan.live:
        await _note_canaries(scope)
    answer.answer = await answer_in_words(scope, answer, selection) if question.answer else None
    warnings = [*scope.warnings, *_doubts(reading, list(scope.guessed))]
    answer.warnings = list({warning.message: warning for warning in warnings}.values())
    return answer


async def _note_canaries(scope: Scope) -> None:
    """They answer real runs, and a plan that looks at the published versions does not see them."""
    query = pick(ROLLOUTS.c.workflow_id).where(
        scope.is_on_trial, scope.owns(ROLLOUTS.c), ROLLOUTS.c.share > 0
    )
    origins = await origins_of(scope, [workflow_id for (workflow_id,) in await scope.fetch(query)])
    if names := ", ".join(sorted(each.name for each in origins.values()))[:500]:
        message = f"This is about the published versions. A canary also answers some runs of {names}."
        scope.warnings.append(Notice(code="canary_left_out", message=message))


def _alternatives(reading: Reading) -> list[Plan]:
    if not reading.unread:
        return [reading.nearest] if reading.nearest else []
    search = Plan(workflow_id=reading.plan.workflow_id)
    return [search] if reading.plan.intent == "search" else [reading.plan, search]


def _doubts(reading: Reading, guessed: list[str]) -> Iterator[Notice]:
    def quoted(words: list[str]) -> str:
        return ", ".join(f"“{each}”" for each in dict.fromkeys(words))

    if reading.unread:
        why = "no node is called" if reading.cause == "unknown_node" else "this was not understood:"
        yield Notice(code=reading.cause, message=f"There is no answer, as {why} {quoted(reading.unread)}.")
    elif reading.plan.intent != "search" and guessed:
        message = f"No node is called {quoted(guessed)}, so those nearest in meaning were taken for it."
        yield Notice(code="linked_by_meaning", message=message)
    elif reading.plan.matched_by == "meaning" and reading.plan.read_by != "caller":
        unapplied = f" It does not apply {quoted(reading.unapplied)}." if reading.unapplied else ""
        yield Notice(
            code="ranked_by_meaning",
            message=f"This is what is closest in meaning, and no exact answer.{unapplied}",
        )


async def _names_in(scope: Scope, plans: list[Plan]) -> dict[str, str]:
    """Of the workflows that the plans speak of."""
    parts = (part for plan in plans if plan.select for _, part in plan.select.parts())
    ids = {
        each
        for part in parts
        if isinstance(part, Is) and part.attribute == "workflow"
        for each in part.one_of
    }
    ids |= {plan.workflow_id for plan in plans if plan.workflow_id}
    return {workflow_id: origin.name for workflow_id, origin in (await origins_of(scope, ids)).items()}


def _filtered(scope: Scope, plan: Plan) -> Scope:
    relation_type = scope.question.relation_type or plan.relation_type
    return replace(scope, question=scope.question.model_copy(update={"relation_type": relation_type}))


def _narrowed(search_type: SearchType, plan: Plan, scope: Scope) -> SearchType:
    if search_type != "all" or (plan.asks_for == "workflows" and scope.workflow_id):
        return search_type
    return plan.asks_for or search_type


def _timed(answer: Answer, started: float) -> Answer:
    answer.execution_time_ms = round(1000 * (time.perf_counter() - started), 1)
    return answer


async def _progress(parts: Parts, caller: Caller, workflow_id: str) -> tuple[int, int]:
    """The newest version whose facts are stored, and the newest that is as searchable as it can be."""
    async with parts.database.session() as session:
        cursor = await session.get(CursorRow, (caller.tenant_id, workflow_id))
    if cursor is None or cursor.format != INDEX_FORMAT:
        return 0, 0
    embedded = cursor.embedded_version if cursor.embedded_by == parts.encoder.name else 0
    return cursor.version, embedded if parts.encoder.is_ready else cursor.version


async def _paths(scope: Scope, workflow_id: str, question: WorkflowQuery, answer: Answer) -> list[Routes]:
    """From the start of a path that was asked for to its end; otherwise from each result to the best."""
    links = await links_in(_filtered(scope, answer.plan), [workflow_id])

    def routes() -> list[Routes]:
        if answer.plan.intent == "path":
            sources, targets = _ends_of_path(workflow_id, answer.plan, links)
        else:
            sources, targets = _ends_of_results(workflow_id, answer.results)
        if question.target_node_id:
            targets = [(workflow_id, question.target_node_id)]
        return [
            each for target in targets for each in routes_to(target, sources, links, question.max_path_depth)
        ]

    return await asyncio.to_thread(routes)


def _ends_of_path(workflow_id: str, plan: Plan, links: list[Link]) -> tuple[list[NodeRef], list[NodeRef]]:
    """They follow from the graph, so they are the same on every page."""
    first, second = ({(workflow_id, node_id) for node_id in each.node_ids} for each in plan.mentions)
    way = way_between(links, first, second, plan.direction)
    sources = dict.fromkeys(link.source for _, link in way.links if link.source in way.sources)
    targets = dict.fromkeys(link.target for _, link in way.links if link.target in way.targets)
    return list(sources)[:_MOST_ENDS], list(targets)[:_MOST_ENDS]


def _ends_of_results(workflow_id: str, results: list[Result]) -> tuple[list[NodeRef], list[NodeRef]]:
    starts = [each.source_node_id if isinstance(each, EdgeResult) else each.id for each in results]
    best = results[0].target_node_id if isinstance(results[0], EdgeResult) else results[0].id
    return [(workflow_id, start) for start in starts], [(workflow_id, best)]
