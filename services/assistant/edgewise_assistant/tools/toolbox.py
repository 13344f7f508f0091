from collections.abc import Mapping
from http import HTTPStatus

from edgewise_assistant.tools import analysis, contract, editing, inquiry, library, running, tables
from edgewise_assistant.tools.mistakes import mistake
from edgewise_assistant.tools.tool import Tool
from edgewise_core.language.checking import did_you_mean

TOOLS = {
    tool.name: tool
    for module in (library, inquiry, editing, tables, contract, running, analysis)
    for tool in module.TOOLS
}

GUIDE = """\
A workflow is a graph of nodes, with typed inputs. To build one: create_workflow, add_workflow_variable for
each input, one batch_edit_workflow with all the nodes and connections, and then validate_workflow.

- It has one start, and each route finishes at an end, whose result is the run's output.
- A decision tests a condition, and needs a connection labelled true and one labelled false.
- Write conditions and arithmetic as formulas in FEEL: a decision's condition.formula, an end's
  output_formula, or {"formula": "…"} as any input. They read input.NAME, state.NAME and nodes.ID.OUTPUT; a
  name may have spaces, and backticks go around one with symbols. FEEL has = != < <= and or not(x) + - * / **,
  if a then b else c, x in [1..5], x in ("a", "b"), decimal(x, 2), sum(input.loans[open].amount), x != null,
  and years and months duration(date(input.born), today()).years. Text is in "". Lists count from 1.
- A compute node names results: with inputs {"ratio": {"formula": "…"}}, later nodes read nodes.ID.ratio.
- A calculation applies one operator and sets a variable for later nodes.
- Many rules over the same values go in one decision_table (see browse_catalog). edit_table changes one.
- A subprocess runs another workflow. Connections may merge, but never form a cycle.
- For anything else, such as a model, an HTTP call, an approval, code or a loop, see browse_catalog, and give
  the node its config and inputs.
- Each edit is saved as a version, even if it leaves the workflow invalid. Diagnostics say what to mend."""


def find_tool(name: str, tools: Mapping[str, Tool] = TOOLS) -> Tool:
    for tool in tools.values():
        if name == tool.name or name in tool.aliases:
            return tool
    detail = (
        f"There is no tool {name[:80]!r}. {did_you_mean(name[:80], tools)}The tools are: {', '.join(tools)}."
    )
    raise mistake("tool_not_found", detail, HTTPStatus.NOT_FOUND)
