"""The tools that read and change decision tables, and say which rules fired."""

from pydantic import Field

from edgewise.models.common import Reply
from edgewise.models.editing import Edited
from edgewise.models.runs import Place
from edgewise.models.tables import TableUse
from edgewise_assistant.tools.bench import Bench
from edgewise_assistant.tools.editing import Forcing
from edgewise_assistant.tools.mistakes import mistake
from edgewise_assistant.tools.running import OnRun
from edgewise_assistant.tools.tool import OnVersion, Tool
from edgewise_core.nodes.decision_table import DECISION_TABLE
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.model import Name

RULES_AT_ONCE = 50


class TableEdits(Forcing):
    node_id: Name
    operations: list[JsonObject]


class TablePart(OnVersion):
    node_id: Name
    containing: str = ""
    """Only the rules with this text in their id, a cell or their note."""
    offset: int = Field(default=0, ge=0)


class Rules(Reply):
    version: int
    config: JsonObject
    total: int
    """How many rules there are to page through."""


class FiredAt(Place):
    tables: list[TableUse]


class FiredRules(Reply):
    steps: list[FiredAt]


async def edit_table(bench: Bench, given: TableEdits) -> Edited:
    """Changes a decision_table by rule, cell and column, as one version.

    Each operation has `op` and its fields: set_cell {rule_id, column, cell}; add_rule {rule: {when, then,
    note}, before}; update_rule {id, set}; move_rule {id, before}; remove_rule {id}; add_column {side: inputs
    or outputs, column: {name, formula}, cell}; update_column {column, set}; move_column {column, before};
    remove_column {column}; set_hit_policy {hit_policy, aggregation}. A cell is FEEL text, as in `>= 700`.
    """
    operations = [{"node_id": given.node_id} | each for each in given.operations]
    return await bench.edit(given.workflow_id, given.base_version, operations, force=given.force)


def _texts(part: Json) -> list[str]:
    if isinstance(part, dict | list):
        return [text for each in (part.values() if isinstance(part, dict) else part) for text in _texts(each)]
    return [str(part).casefold()]


async def read_table(bench: Bench, given: TablePart) -> Rules:
    """The columns of a decision_table, and 50 of its rules from `offset` on."""
    workflow = await bench.client.get_workflow(given.workflow_id, version=given.version)
    tables = {node.id: node.config for node in workflow.canvas.nodes if node.type == DECISION_TABLE.name}
    if given.node_id not in tables:
        detail = f"There is no table {given.node_id!r}. The tables are: {', '.join(tables) or 'none'}."
        raise mistake("invalid_arguments", detail)
    config, sought = tables[given.node_id], given.containing.casefold()
    rules = config["rules"] if isinstance(config.get("rules"), list) else []
    found = [rule for rule in rules if any(sought in text for text in _texts(rule))]
    page = found[given.offset : given.offset + RULES_AT_ONCE]
    return Rules(version=workflow.version, config=config | {"rules": page}, total=len(found))


async def get_fired_rules(bench: Bench, given: OnRun) -> FiredRules:
    """Which rules fired in a run's first 50 table steps. Where none did, the nearest and its failed cells."""
    steps = []
    async for step in bench.client.list_steps(given.run_id):
        steps += [FiredAt.model_validate(step)] if step.tables else []
        if len(steps) == RULES_AT_ONCE:
            break
    return FiredRules(steps=steps)


TOOLS = [Tool(edit_table), Tool(read_table, read_only=True), Tool(get_fired_rules, read_only=True)]
