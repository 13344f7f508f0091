"""RFC 9535 queries that cannot stall the host: their patterns run on RE2, and their steps are counted."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from operator import eq, lt
from typing import Self, cast

import re2
from jsonpath_rfc9535 import JSONPathEnvironment, JSONPathError, JSONPathNode, JSONPathNodeList
from jsonpath_rfc9535.filter_expressions import ComparisonExpression, Expression, FilterContext, FloatLiteral
from jsonpath_rfc9535.function_extensions import ExpressionType, FilterFunction
from jsonpath_rfc9535.parse import Parser
from jsonpath_rfc9535.segments import JSONPathSegment
from jsonpath_rfc9535.selectors import IndexSelector, JSONPathSelector, NameSelector
from jsonpath_rfc9535.tokens import TokenStream

from edgewise_core.values import Json, NodeFailure, preview
from edgewise_core.values.numbers import JsonNumber, comparable, exact, is_number, parse_fraction

_MOST_STEPS = 500_000
_steps: ContextVar[int] = ContextVar("steps")


class _Counted(JSONPathSelector):
    def __init__(self, selector: JSONPathSelector) -> None:
        super().__init__(env=selector.env, token=selector.token)
        self._selector = selector
        self._reads_all = not isinstance(selector, NameSelector | IndexSelector)

    def resolve(self, node: JSONPathNode) -> Iterable[JSONPathNode]:
        members = len(node.value) if isinstance(node.value, dict | list) else 0
        _steps.set(_steps.get() + 1 + (members if self._reads_all else 0))
        if _steps.get() > _MOST_STEPS:
            raise NodeFailure("limit_exceeded", f"A JSONPath query took over {_MOST_STEPS:,} steps.")
        return self._selector.resolve(node)


class _Matching(FilterFunction):
    arg_types = [ExpressionType.VALUE, ExpressionType.VALUE]  # noqa: RUF012
    return_type = ExpressionType.LOGICAL

    def __init__(self, *, is_whole: bool) -> None:
        self._find = re2.fullmatch if is_whole else re2.search
        self._options = re2.Options()
        self._options.log_errors = False

    def __call__(self, text: object, pattern: object) -> bool:
        try:
            return (
                isinstance(text, str)
                and isinstance(pattern, str)
                and bool(self._find(pattern, text, self._options))
            )
        except re2.error:
            return False  # as the RFC asks


class _Recorder(Parser):
    """Keeps every segment, those inside filters too."""

    def __init__(self, *, env: JSONPathEnvironment) -> None:
        super().__init__(env=env)
        self.segments: list[JSONPathSegment] = []

    def parse_query(self, stream: TokenStream, *, in_filter: bool = False) -> Iterator[JSONPathSegment]:
        for segment in super().parse_query(stream, in_filter=in_filter):
            self.segments.append(segment)
            yield segment


class _Exact(Expression):
    """A side of a comparison, with its numbers in the one form that the library compares rightly."""

    def __init__(self, side: Expression) -> None:
        super().__init__(side.token)
        self._side = side

    def evaluate(self, context: FilterContext) -> object:
        value = self._side.evaluate(context)
        if isinstance(value, JSONPathNodeList) and len(value) == 1:
            value = value[0].value
        return _Number(cast("JsonNumber", value)) if is_number(value) else value


class _Number(float):
    """The library orders only ints and floats."""

    number: JsonNumber

    def __new__(cls, number: JsonNumber) -> Self:
        made = super().__new__(cls)
        made.number = number
        return made

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Number) and eq(*comparable(self.number, other.number))

    def __lt__(self, other: object) -> bool:
        return isinstance(other, _Number) and lt(*comparable(self.number, other.number))

    def __hash__(self) -> int:
        return hash(exact(self.number))


class _ExactRecorder(_Recorder):
    """The library reads every number in a query as a float, whole ones too."""

    def parse_integer_literal(self, stream: TokenStream) -> Expression:
        return _in_full(super().parse_integer_literal(stream))

    def parse_float_literal(self, stream: TokenStream) -> Expression:
        return _in_full(super().parse_float_literal(stream))

    def parse_infix_expression(self, stream: TokenStream, left: Expression) -> Expression:
        parsed = super().parse_infix_expression(stream, left)
        if isinstance(parsed, ComparisonExpression):
            parsed.left, parsed.right = _Exact(parsed.left), _Exact(parsed.right)
        return parsed


def _in_full(literal: Expression) -> Expression:
    with suppress(ValueError):  # past the limits, no value equals it anyway
        return FloatLiteral(literal.token, cast("float", parse_fraction(literal.token.value)))
    return literal


class JsonPath:
    def __init__(self, text: str, *, is_binary: bool = False) -> None:
        """Raises ValueError."""
        environment = JSONPathEnvironment()
        environment.parser = parser = (_Recorder if is_binary else _ExactRecorder)(env=environment)
        environment.function_extensions |= {
            "match": _Matching(is_whole=True),
            "search": _Matching(is_whole=False),
        }
        try:
            self._query = environment.compile(text)
        except (JSONPathError, RecursionError, OverflowError) as error:
            raise ValueError(
                f"{preview(text)} is not a JSONPath query, as $.items[0].id is: {error}"
            ) from None
        self.is_singular = self._query.singular_query()
        for segment in parser.segments:
            segment.selectors = tuple(map(_Counted, segment.selectors))

    def find(self, document: Json) -> list[Json]:
        _steps.set(0)
        try:
            return self._query.find(document).values()
        except (JSONPathError, RecursionError) as error:
            raise NodeFailure("json_path_failed", f"The JSONPath query failed: {error}.") from None
