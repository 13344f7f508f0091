"""The language's values as terms of the solver, and what can be seen of a term without solving."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import wraps
from typing import Any, TypeAlias, TypeVar, cast

import z3

from edgewise_core.language.operators.modelling import DATE, DURATION, INSTANT, MONTHS
from edgewise_core.values.times import DAY, SECOND

Term: TypeAlias = Any

_WIDEST_OFFSET = 18 * 3600
_INT, _BOOL = z3.IntSort(), z3.BoolSort()
# Texts, lists and contexts are ids, as the solver is slow with real ones.
_FIELDS: dict[str, dict[str, Term]] = {
    "missing": {},
    "broken": {},  # computing it fails the node
    "null": {},
    "boolean": {"truth": _BOOL},
    # Python holds it as an int, as a Decimal that a formula has yet to make JSON, or else as a fraction.
    "number": {"amount": z3.RealSort(), "is_int": _BOOL, "is_decimal": _BOOL},
    "string": {"text_id": _INT},
    "list": {"list_id": _INT},
    "context": {"context_id": _INT},
    DATE: {"ordinal": _INT},
    INSTANT: {"day": _INT, "time": _INT, "offset": _INT},
    DURATION: {"nanoseconds": _INT},
    MONTHS: {"months": _INT},
    "other": {"other_id": _INT},  # a time of day, a range, or a date and time with no fixed offset
}
_datatype = z3.Datatype("Value")
for _kind, _fields in _FIELDS.items():
    _datatype.declare(_kind, *_fields.items())
J: Any = _datatype.create()
_PLACES = {kind: place for place, kind in enumerate(_FIELDS)}
_CONSTRUCTORS = {kind: J.constructor(place) for kind, place in _PLACES.items()}

ABSENT = frozenset({"missing", "broken"})
PRESENT = frozenset(_FIELDS) - ABSENT
JSON = frozenset({"null", "boolean", "number", "string", "list", "context"})
TEMPORAL = (DATE, INSTANT, DURATION, MONTHS)
RICH = "rich"
"""Among the kinds of an unknown value: a formula made it, so it or its parts may not be JSON yet."""

TRUE, FALSE = z3.BoolVal(val=True), z3.BoolVal(val=False)
CHARACTERS = z3.Function("characters", J, z3.StringSort())
SIZE = z3.Function("size", J, _INT)

Inspection = TypeVar("Inspection", bound=Callable[..., Any])


def remembered(inspect: Inspection) -> Inspection:
    """For a function of a term. Terms share parts, so going through one as a tree could take for ever."""
    known: dict[object, tuple[Term, Any]] = {}  # holds the term, so that its id stays its own

    @wraps(inspect)
    def recall(term: Term, *rest: object) -> Any:  # noqa: ANN401
        if (key := (term.get_id(), *rest)) not in known:
            known[key] = term, inspect(term, *rest)
        return known[key][1]

    return cast("Inspection", recall)


def _joined(join: Callable[..., Term], conditions: Iterable[Term], neutral: Term, decisive: Term) -> Term:
    """Through the solver's C interface, as its Python one takes ten times as long over a large table."""
    kept = [each for each in conditions if each.ast.value != neutral.ast.value]
    if any(each.ast.value == decisive.ast.value for each in kept):
        return decisive
    if not kept[1:]:
        return next(iter(kept), neutral)
    return z3.BoolRef(join(TRUE.ctx_ref(), len(kept), (z3.Ast * len(kept))(*(each.ast for each in kept))))


def every(conditions: Iterable[Term]) -> Term:
    return _joined(z3.Z3_mk_and, conditions, TRUE, FALSE)


def some(conditions: Iterable[Term]) -> Term:
    return _joined(z3.Z3_mk_or, conditions, FALSE, TRUE)


def no(condition: Term) -> Term:
    if condition.eq(TRUE) or condition.eq(FALSE):
        return FALSE if condition.eq(TRUE) else TRUE
    return z3.BoolRef(z3.Z3_mk_not(TRUE.ctx_ref(), condition.ast))


def choose(condition: Term, then: Term, otherwise: Term) -> Term:
    if condition.eq(TRUE) or then.eq(otherwise):
        return then
    if condition.eq(FALSE):
        return otherwise
    if then.eq(TRUE) and otherwise.eq(FALSE):
        return condition
    if type(then) is type(otherwise) and type(then) in (z3.BoolRef, z3.DatatypeRef):
        return type(then)(z3.Z3_mk_ite(TRUE.ctx_ref(), condition.ast, then.ast, otherwise.ast))
    return z3.If(condition, then, otherwise)


@remembered
def branches(term: Term) -> list[Term]:
    """The condition and the two sides of a choice, or nothing."""
    return list(term.children()) if z3.is_app_of(term, z3.Z3_OP_ITE) else []


@remembered
def parts_of(term: Term) -> list[Term]:
    return list(term.children())


def across(term: Term, inspect: Callable[[Term], Term]) -> Term:
    """Of a choice: the same choice between what comes of its sides."""
    condition, then, otherwise = branches(term)
    return choose(condition, inspect(then), inspect(otherwise))


def make(kind: str, *fields: Term) -> Term:
    return _CONSTRUCTORS[kind](*fields)


MISSING_TERM, BROKEN, NULL = make("missing"), make("broken"), make("null")


def unknown(name: str, arguments: Sequence[Term], sort: Term = J, kinds: Iterable[str] = _FIELDS) -> Term:
    """The same name means the same function, in every version. The name of a value also holds its kinds."""
    short = hashlib.sha256(name.encode()).hexdigest()[:24]
    full = f"f{short}:{','.join(sorted(kinds))}" if sort is J else f"f{short}"
    return z3.Function(full, *(argument.sort() for argument in arguments), sort)(*arguments)


@remembered
def kinds_of(value: Term) -> frozenset[str]:
    if sides := branches(value)[1:]:
        return kinds_of(sides[0]) | kinds_of(sides[1])
    return frozenset(value.decl().name().rpartition(":")[2].split(","))


def has_its_kinds(value: Term) -> Term:
    """Tells the solver what the name of an unknown value says."""
    kinds = kinds_of(value)
    is_json = TRUE if RICH in kinds else no(J.accessor(_PLACES["number"], 2)(value))
    _, time, offset = (J.accessor(_PLACES[INSTANT], place)(value) for place in range(3))
    is_on_the_clock = (
        z3.And(time >= 0, time < DAY, z3.Abs(offset) <= _WIDEST_OFFSET) if INSTANT in kinds else TRUE
    )
    return every(
        [
            is_on_the_clock,
            some(J.recognizer(_PLACES[kind])(value) for kind in sorted(kinds - {RICH})),
            is_json,
        ]
    )


@remembered
def is_a(value: Term, *kinds: str) -> Term:
    possible = kinds_of(value) - {RICH}
    if possible.isdisjoint(kinds) or possible <= set(kinds):
        return FALSE if possible.isdisjoint(kinds) else TRUE
    if branches(value):
        return across(value, lambda side: is_a(side, *kinds))
    return some(J.recognizer(_PLACES[kind])(value) for kind in sorted(possible.intersection(kinds)))


def is_absent(value: Term) -> Term:
    return is_a(value, "missing", "broken")


def is_true(value: Term) -> Term:
    return every([is_a(value, "boolean"), field(value, "boolean")])


def is_false(value: Term) -> Term:
    return every([is_a(value, "boolean"), no(field(value, "boolean"))])


@remembered
def narrowed(value: Term, kinds: frozenset[str]) -> Term:
    """The same wherever it is of one of these kinds, without the choices that cannot be."""
    if not branches(value) or kinds_of(value) <= kinds:
        return value
    for side, other in (branches(value)[1:], branches(value)[:0:-1]):
        if kinds_of(other).isdisjoint(kinds):
            return narrowed(side, kinds)
    return across(value, lambda side: narrowed(side, kinds))


def present(value: Term) -> Term:
    return narrowed(value, PRESENT)


@remembered
def field(value: Term, kind: str, place: int = 0) -> Term:
    """It means something only where the value is of that kind."""
    if branches(value := narrowed(value, frozenset([kind]))):
        return across(value, lambda side: field(side, kind, place))
    name, sort = list(_FIELDS[kind].items())[place]
    if kind not in kinds_of(value):
        return FALSE if sort is _BOOL else sort.cast(0)
    if value.decl().kind() == z3.Z3_OP_DT_CONSTRUCTOR:
        return value.arg(place)
    if name == "is_decimal" and RICH not in kinds_of(value):
        return FALSE
    return J.accessor(_PLACES[kind], place)(value)


def rebuilt(value: Term, kind: str) -> Term:
    return make(kind, *(field(value, kind, place) for place in range(len(_FIELDS[kind]))))


def measure(value: Term, kind: str) -> Term:
    """Two values of one kind are equal if it is. Numbers and times are also in its order."""
    if kind != INSTANT:
        return field(value, kind)
    return field(value, kind) * DAY + field(value, kind, 1) - field(value, kind, 2) * SECOND


def amount(value: Term) -> Term:
    return field(value, "number")


def unless_absent(parts: Sequence[Term], whole: Term) -> Term:
    """The first part that has no value decides, as it is the first to be evaluated."""
    for part in reversed(parts):
        whole = choose(is_a(part, "missing"), MISSING_TERM, choose(is_a(part, "broken"), BROKEN, whole))
    return whole


def real(number: Term | Fraction) -> Term:
    if isinstance(number, int | Fraction):
        return z3.RealVal(str(number))
    return z3.ToReal(number) if number.is_int() else number


@remembered
def _is_ground(term: Term) -> bool:
    return term.decl().kind() != z3.Z3_OP_UNINTERPRETED and all(map(_is_ground, parts_of(term)))


def settled(term: Term) -> Term:
    """Worked out, if it has nothing unknown in it."""
    return z3.simplify(term) if _is_ground(term) else term


@remembered
def constant(number: Term) -> Fraction | None:
    plain = settled(number)
    return Fraction(plain.as_string()) if z3.is_rational_value(plain) or z3.is_int_value(plain) else None
