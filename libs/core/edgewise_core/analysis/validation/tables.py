"""Rules about the cells of a decision table."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.sources import Reader, Source, Sources
from edgewise_core.analysis.validation.formulas import diagnostic, unreadable
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.language.expressions import reads_in
from edgewise_core.nodes.decision_table import DecisionTable

_MOST_PER_TABLE = 100


def cells(flow: Flow) -> Iterator[Diagnostic]:
    sources = Sources(flow)
    for step in flow.steps:
        if isinstance(step.config, DecisionTable) and not step.config.dmn:
            yield from islice(_mistakes(step.id, step.config, sources), _MOST_PER_TABLE)


def _mistakes(node_id: str, config: DecisionTable, sources: Sources) -> Iterator[Diagnostic]:
    reader = Reader(node_id)
    checked = config.checks.under(partial(sources.type_at, reader=reader))
    for cell, fault in checked.faults:
        yield diagnostic(fault, cell.formula, Place(node_id, f"config.{cell.field}"))
    for cell in checked.reading:
        for fault in unreadable(cell.formula, reader, sources):
            yield diagnostic(fault, cell.formula, Place(node_id, f"config.{cell.field}"))
    unguarded = {
        path: cell
        for cell in reversed(checked.reading)
        for path, has_fallback in reads_in(cell.formula)
        if not has_fallback
    }
    for path, cell in reversed(unguarded.items()):
        found, place = sources.find(path, reader), Place(node_id, f"config.{cell.field}")
        if isinstance(found, Source) and found.doubt:
            message = (
                f"In {cell.formula.place}: {sources.in_words(path)} may have no value here: {found.doubt}."
            )
            yield place.warning("may_be_missing", message, f"Use get or else({path}, …).")
        elif not isinstance(found, Source) and found.code == "never_set":
            yield place.error(found.code, f"In {cell.formula.place}: {found.message}", found.remedy)


RULES = (cells,)
