"""RFC 9535 queries that cannot stall the host: their patterns run on RE2, and their steps are counted."""

from collections.abc import Iterable, Iterator
from contextvars import ContextVar

import re2
from jsonpath_rfc9535 import JSONPathEnvironment, JSONPathError, JSONPathNode
from jsonpath_rfc9535.function_extensions import ExpressionType, FilterFunction
from jsonpath_rfc9535.parse import Parser
from jsonpath_rfc9535.segments import JSONPathSegment
from jsonpath_rfc9535.selectors import IndexSelector, JSONPathSelector, NameSelector
from jsonpath_rfc9535.tokens import TokenStream

from edgewise_core.values import Json, NodeFailure, preview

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


class JsonPath:
    def __init__(self, text: str) -> None:
        """Raises ValueError."""
        environment = JSONPathEnvironment()
        environment.parser = parser = _Recorder(env=environment)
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
