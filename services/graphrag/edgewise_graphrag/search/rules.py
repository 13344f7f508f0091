"""Finds, in the decision tables among the results, the rules that have the question's words."""

import asyncio

from sqlalchemy import Text, func, literal
from sqlalchemy.dialects.postgresql import ARRAY

from edgewise.models.queries import FoundRule, NodeResult, Result
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.nodes.decision_table import DECISION_TABLE, DecisionTable
from edgewise_graphrag.index.describing import rule_in_words, searched_cells
from edgewise_graphrag.search.clauses import clauses_of
from edgewise_graphrag.search.scope import Scope
from edgewise_graphrag.sql import pick
from edgewise_graphrag.words import in_words, lexemes, word_shares

_MOST_TABLES = 10
_MOST_RULES = 5


async def add_rules(scope: Scope, results: list[Result]) -> None:
    """They are read from the versions, so that the index need not hold a fact for each."""
    nodes = (each for each in results if isinstance(each, NodeResult) and not each.change)
    nodes = (each for each in nodes if "rules" not in each.model_fields_set)
    for result in [each for each in nodes if each.type == DECISION_TABLE.name][:_MOST_TABLES]:
        async with scope.parts.database.session() as session:
            asked = await lexemes(session, clauses_of(in_words(scope.question.query)).whole)
            canvas = await scope.parts.versions.canvas(
                session, scope.tenant_id, result.workflow_id, result.version
            )
        for node in (each for each in canvas.nodes if asked and each.id == result.id):
            table = (await asyncio.to_thread(Catalog().resolve, node)).config
            if isinstance(table, DecisionTable):
                result.rules = await _best(scope, table, asked)


async def _best(scope: Scope, table: DecisionTable, asked: list[str]) -> list[FoundRule]:
    texts = await asyncio.to_thread(searched_cells, table)
    rules = func.unnest(literal(texts, ARRAY(Text))).table_valued("text", with_ordinality="place")
    listed = rules.render_derived()
    stems = func.tsvector_to_array(func.to_tsvector("english", listed.c.text), type_=ARRAY(Text))
    rows = await scope.fetch(pick(stems).order_by(listed.c.place))
    shares = word_shares(asked, [row[0] for row in rows])
    most = max(shares, default=0)
    best = [rule for rule, share in zip(table.rules, shares, strict=True) if share and share == most]
    return [FoundRule(id=rule.id, text=rule_in_words(table, rule)) for rule in best[:_MOST_RULES]]
