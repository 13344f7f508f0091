"""Reads a type, as it stands after `instance of` and after a parameter."""

from collections.abc import Mapping

from edgewise_core.language.feel.scanner import FormulaError, Scanner
from edgewise_core.language.kinds import KINDS
from edgewise_core.language.types import ANY, Type, of_kind

_BUILT_IN = {kind: of_kind(kind) for kind in KINDS.values()} | {"Any": ANY, "Null": of_kind("null")}
_DEEPEST = 16


def read_type(scanner: Scanner, named: Mapping[str, Type], depth: int = 0) -> Type:
    at, known = scanner.at, _BUILT_IN | dict(named)
    if (name := scanner.name(known)) is None or depth > _DEEPEST:
        raise scanner.unexpected("a type")
    if name not in known:
        raise FormulaError(f"There is no type {name!r}.", at)
    if name not in ("list", "range", "context", "function") or not scanner.accept("<"):
        return known[name]
    if name == "context":
        fields = {}
        while not scanner.accept(">"):
            if (field := scanner.name()) is None:
                raise scanner.unexpected("a name")
            scanner.expect(":")
            fields[field] = read_type(scanner, named, depth + 1)
            scanner.accept(",")
        return Type(known[name].kinds, fields=fields, others=ANY)
    if name == "function":  # any function counts as one of this type
        while not scanner.accept(">"):
            read_type(scanner, named, depth + 1)
            scanner.accept(",")
        scanner.expect("->")
        read_type(scanner, named, depth + 1)
        return known[name]
    item = read_type(scanner, named, depth + 1)
    scanner.expect(">")
    return Type(known[name].kinds, item)
