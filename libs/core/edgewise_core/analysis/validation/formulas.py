"""Rules about what stands inside a formula."""

from collections.abc import Iterator
from functools import partial

from edgewise_core.analysis.sources import OWN_RESULT, Reader, Sources, Unreadable
from edgewise_core.canvas.diagnostics import Diagnostic, InFormula, Place
from edgewise_core.language import tree as t
from edgewise_core.language.checking import Fault, check
from edgewise_core.language.closures import located
from edgewise_core.language.expressions import FormulaExpression
from edgewise_core.language.feel.lowering import STARTED_AT
from edgewise_core.language.feel.scanner import FormulaError
from edgewise_core.values.paths import Path

_MOST_FAULTS = 10
_TAKEN_FOR_A_NAME = {
    " is not null": "!= null",
    " is null": "= null",
    " not": "not(x in …)",
    " AND": "and",
    " OR": "or",
}
"""Names may hold spaces, so other languages' operators read as the rest of one. These are FEEL's."""


def mistakes(
    written: FormulaExpression, place: Place, reader: Reader, sources: Sources
) -> Iterator[Diagnostic]:
    try:
        formula = sources.resolved(written.tree, reader)
    except FormulaError as error:
        fault = Fault("invalid_expression", str(error), "Correct the formula.", error.at)
        yield diagnostic(fault, t.Formula(written.formula, t.NULL), place)
        return
    assert isinstance(formula, t.Formula)  # noqa: S101 - resolving changes only what is inside
    yield from (diagnostic(fault, formula, place) for fault in faults_in(formula, reader, sources))


def faults_in(formula: t.Formula, reader: Reader, sources: Sources) -> list[Fault]:
    """The first few, of a formula that has been resolved."""
    faults = {*_mistyped(formula, reader, sources), *unreadable(formula, reader, sources)}
    return sorted(faults, key=lambda fault: (fault.at, fault))[:_MOST_FAULTS]


def diagnostic(fault: Fault, formula: t.Formula, place: Place) -> Diagnostic:
    position = InFormula(formula=formula.source[:1000], character=fault.at + 1)
    found = place.error(fault.code, located(fault.message, formula, fault.at), fault.remedy)
    return found.model_copy(update={"position": position})


def unreadable(formula: t.Formula, reader: Reader, sources: Sources) -> Iterator[Fault]:
    for read in (
        part for part in t.parts_in(formula) if isinstance(part, t.Read) and part.path != STARTED_AT
    ):
        found = sources.find(read.path, reader)
        if isinstance(found, Unreadable) and found.code != "never_set":
            yield Fault(found.code, found.message, _remedy(read.path, found), read.at)


def _remedy(path: Path, fault: Unreadable) -> str:
    for words, meant in _TAKEN_FOR_A_NAME.items():
        if any(f"{words} " in f"{part} " for part in path.parts):
            return f"FEEL has no operator '{words.strip()}'. Write {meant}."
    return fault.remedy


def _mistyped(formula: t.Formula, reader: Reader, sources: Sources) -> list[Fault]:
    faults = check(formula, partial(sources.type_at, reader=reader))[1]
    inputs = sources.type_at(Path.of("input"), reader).fields if faults else {}
    siblings = {*sources.outputs_passed_on(reader)} - inputs.keys() if faults else ()
    own = {part.at for part in t.parts_in(formula) if isinstance(part, t.Name) and part.name in siblings}
    return [
        fault._replace(remedy=OWN_RESULT) if fault.at in own and fault.code == "unknown_name" else fault
        for fault in faults
    ]
