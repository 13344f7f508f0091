"""The operators, patterns and types that a module's functions name. They are defined at its end."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from edgewise_authoring.formats.python.patterns import python_pattern
from edgewise_authoring.formats.python.source import CannotExport, Names, call, dictionary, literal, suite
from edgewise_authoring.formats.python.support import needs_of
from edgewise_core.language import tree as t
from edgewise_core.language.operators.patterns import compiled_pattern
from edgewise_core.language.operators.table import OPERATORS
from edgewise_core.language.operators.texts import with_flags
from edgewise_core.language.scope import REVISION
from edgewise_core.language.types import Type
from edgewise_core.values import Json, NodeFailure
from edgewise_core.values.times import Undefined

_PATTERN_AND_FLAGS = {"comparison:matches": (1,), "split": (1,), "matches": (1, 2), "replace": (1, 3)}
"""Their places among an operator's arguments."""
_ABOUT = {"Op": "The operators that the steps use.", "BinaryOp": "Those that work in IEEE doubles."}


class Constants:
    def __init__(self, names: Names) -> None:
        self.operators: set[str] = set()
        """Those that the module's table must have."""
        self._names = names
        self._attributes = Names(is_namespace=True)
        self._attribute_of: dict[str, str] = {}
        self._bound: dict[str, dict[str, str]] = {holder: {} for holder in _ABOUT}
        self._patterns: dict[str, str] = {}
        self._types: dict[str, str] = {}

    def need(self, name: str) -> None:
        if libraries := needs_of(name).libraries:
            raise CannotExport(f"Its operator {name} needs {libraries[0]}")
        self.operators.add(name)

    def operator(self, name: str, *, is_binary: bool) -> str:
        """The code of a function that applies it."""
        self.need(name)
        operator = OPERATORS[name]
        keywords = {keyword for each in operator.entries for keyword in each.keywords}
        is_binary &= "is_binary" in keywords or any(each.binary for each in operator.entries)
        if name not in self._attribute_of:
            words = name if operator.is_function else operator.entries[0].function.__name__
            self._attribute_of[name] = self._attributes.take(words)
        holder = "BinaryOp" if is_binary else "Op"
        self._bound[holder][self._attribute_of[name]] = call(
            "bound_operator",
            literal(name),
            is_binary="True" if is_binary else None,
            revision=str(REVISION) if "revision" in keywords else None,
        )
        return f"{holder}.{self._attribute_of[name]}"

    def note_pattern(
        self, name: str, arguments: Sequence[t.Tree] | None, settings: Mapping[str, Json]
    ) -> None:
        """If the operator takes one. The arguments are None where it is used as a value."""
        if not needs_of(name).patterns:
            return
        places = _PATTERN_AND_FLAGS.get(name, ())
        given = [each for place, each in enumerate(arguments or ()) if place in places]
        values = [each.value for each in given if isinstance(each, t.Literal)]
        if not values or len(values) < len(given) or any(isinstance(each, list) for each in values):
            raise CannotExport("Its pattern is known only in a run, and Python might read it differently")
        pattern, flags = (*values, "i" * settings.get("ignore_case", False))[:2]
        if isinstance(pattern, str) and isinstance(flags, str | None):
            with suppress(NodeFailure, Undefined):  # then it fails in the module too
                compiled_pattern(whole := with_flags(pattern, flags))
                self._patterns[whole] = python_pattern(whole)

    def type(self, declared: Type) -> str:
        """The name of a constant that has it."""
        fields = dictionary((name, self.type(each)) for name, each in declared.fields.items())
        code = call(
            "Type",
            call("frozenset", literal(sorted(declared.kinds))),
            item=self.type(declared.item) if declared.item else None,
            fields=fields if declared.fields else None,
            others=self.type(declared.others) if declared.others else None,
        )
        if code not in self._types:
            self._types[code] = self._names.take(f"{str(declared)[:30]} type", is_constant=True)
        return self._types[code]

    def parts(self) -> list[list[str]]:
        parts = [
            suite(
                f"class {holder}",
                [f'"""{_ABOUT[holder]}"""', "", *(f"{name} = {code}" for name, code in bound.items())],
            )
            for holder, bound in self._bound.items()
            if bound
        ]
        parts.append([f"{name} = {code}" for code, name in self._types.items()])
        parts.append([call("PATTERNS.update", literal(self._patterns))] if self._patterns else [])
        return list(filter(None, parts))
