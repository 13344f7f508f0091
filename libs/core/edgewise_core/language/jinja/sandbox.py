"""The environment that templates run in. No Python attribute of a value can be reached from it."""

from collections.abc import Callable, ItemsView, Iterator, KeysView, ValuesView
from decimal import Decimal
from functools import partial

from jinja2 import Undefined, pass_context
from jinja2.lexer import Lexer
from jinja2.runtime import Context, LoopContext, Macro
from jinja2.sandbox import SandboxedEnvironment, safe_range
from jinja2.utils import Namespace

from edgewise_core.language.jinja import decimals
from edgewise_core.language.jinja.fuel import TANK
from edgewise_core.language.jinja.prices import FILTERS, FREE_FILTERS, FREE_METHODS, METHODS, OPERATORS
from edgewise_core.values import Json, preview

# A template cannot spell these. They are filters that `metering` puts into it.
WEIGH, SEARCH, SPEND, METHOD = "$weigh", "$search", "$spend", "$method"

_LOOP_FIELDS = frozenset(
    {"index", "index0", "revindex", "revindex0", "first", "last", "length", "depth", "depth0"}
    | {"previtem", "nextitem"}
)
_FREE_TESTS = frozenset(
    {"defined", "undefined", "none", "boolean", "true", "false", "integer", "float", "number", "string"}
    | {"mapping", "iterable", "sequence", "callable"}
)
_REMAINDER_TESTS = frozenset({"odd", "even", "divisibleby"})


class _MissingField(Undefined):
    """It can be tested, compared and given a default, but is not taken for an empty text or list."""

    __slots__ = ()
    __str__ = __repr__ = __iter__ = __len__ = Undefined._fail_with_undefined_error  # noqa: SLF001 - as Jinja's own do


class _DataOnly(SandboxedEnvironment):
    def getitem(self, obj: Json, argument: Json) -> Json:
        TANK.get().spend(1)
        if isinstance(obj, Undefined):
            return obj[argument]  # raises, with the name
        if isinstance(argument, str) and not argument.startswith("_") and _has_field(obj, argument):
            return getattr(obj, argument)
        if isinstance(obj, dict | list | tuple | str | range):
            try:
                return obj[argument]
            except (TypeError, LookupError):
                pass
        if TANK.get().is_strict and not (isinstance(obj, LoopContext) and argument in _LOOP_FIELDS):
            return _MissingField(
                f"there is no {preview(str(argument))} here. Correct it, or add `| default('')`"
            )
        return self.undefined(obj=obj, name=argument)

    def getattr(self, obj: Json, attribute: str) -> Json:
        return self.getitem(obj, attribute)


def _has_field(value: Json, name: str) -> bool:
    if isinstance(value, LoopContext):
        return name in _LOOP_FIELDS
    is_record = isinstance(value, Namespace) or (isinstance(value, tuple) and name in ("grouper", "list"))
    return is_record and hasattr(value, name)


def _settled(value: Json) -> Json:
    """Lazy results are computed now, so that nothing is done that has not been paid for."""
    if isinstance(value, Iterator | KeysView | ValuesView | ItemsView):
        return list(value)
    return "".join((value, "")) if isinstance(value, str) and type(value) is not str else value  # noqa: FLY002


class Sandbox(_DataOnly):
    intercepted_binops = frozenset(OPERATORS)

    def __init__(self, *, trim_blocks: bool) -> None:
        super().__init__(
            trim_blocks=trim_blocks,
            lstrip_blocks=trim_blocks,
            optimized=False,
            extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
        )
        self._unmetered = _DataOnly()
        self.globals = {"range": safe_range, "dict": dict, "namespace": Namespace}
        # Asking for the context keeps Jinja from calling these as it compiles.
        filters: dict[str, Callable[..., Json]] = {
            name: partial(self._filter, name) for name in (*FILTERS, *FREE_FILTERS)
        }
        filters |= {WEIGH: _weigh, SEARCH: _search, SPEND: _spend, METHOD: partial(self._method)}
        self.filters = {name: pass_context(each) for name, each in filters.items()}
        tests: dict[str, Json] = {name: pass_context(partial(self._test, name)) for name in self.tests}
        self.tests = tests | {"sameas": _is_same}

    def call_binop(self, context: Context, operator: str, left: Json, right: Json) -> Json:
        tank = TANK.get()
        tank.weigh((left, right))
        tank.spend_on_text(OPERATORS[operator](left, right))
        return super().call_binop(context, operator, left, right)

    def call(self, context: Context, function: Json, /, *arguments: Json, **named: Json) -> Json:
        tank = TANK.get()
        if not isinstance(function, Macro):
            tank.weigh((*arguments, *(value for name, value in named.items() if not name.startswith("_"))))
        with tank:
            return super().call(context, function, *arguments, **named)

    def _filter(self, name: str, context: Context, /, value: Json, *arguments: Json, **named: Json) -> Json:
        tank = TANK.get()
        tank.spend(1)
        if name not in FREE_FILTERS:
            tank.weigh((value, *arguments, *named.values()))
            tank.spend_on_text(FILTERS[name](value, *arguments, **named))
        return _settled(self._unmetered.call_filter(name, value, arguments, named, context=context))

    def _test(self, name: str, context: Context, /, value: Json, *arguments: Json, **named: Json) -> Json:
        TANK.get().spend(1)
        if name not in _FREE_TESTS:
            TANK.get().weigh((value, *arguments, *named.values()))
        if name in _REMAINDER_TESTS and isinstance(value, str):  # on text, % would format
            raise TypeError(f"{name} needs a number")
        if name == "float" and isinstance(value, Decimal):
            return True
        return self._unmetered.call_test(name, value, arguments, named, context=context)

    def _method(self, _context: Context, owner: Json, name: str, /, *arguments: Json, **named: Json) -> Json:
        tank = TANK.get()
        tank.weigh((*arguments, *named.values()))
        if isinstance(owner, LoopContext) and name in ("cycle", "changed"):
            return getattr(owner, name)(*arguments)
        if isinstance(owner, Undefined):
            return owner()  # raises, with the name
        if not (surcharge := METHODS.get(type(owner), {}).get(name)):
            raise TypeError(f"a {type(owner).__name__} has no method {name!r} here")
        if name == "extend":  # with text, each character becomes an item
            tank.spend(sum(map(len, arguments)))
        if name not in FREE_METHODS:
            tank.weigh((owner,))
        tank.spend_on_text(surcharge(owner, *arguments, **named))
        method = getattr(owner, name)
        return _settled((self.wrap_str_format(method) or method)(*arguments, **named))


class DecimalSandbox(Sandbox):
    def __init__(self, *, trim_blocks: bool) -> None:
        super().__init__(trim_blocks=trim_blocks)
        self.binop_table = {symbol: partial(decimals.calculate, symbol) for symbol in OPERATORS}
        self.filters[decimals.LITERAL] = pass_context(decimals.literal)
        self._unmetered.filters |= decimals.FILTERS
        for environment in (self, self._unmetered):
            environment.policies["json.dumps_function"] = decimals.write_for_template

    @property
    def lexer(self) -> Lexer:
        return decimals.SpellingLexer(self)


def _is_same(left: Json, right: Json) -> bool:
    """Whether other values are one object in memory would differ between a run and its replay."""
    return left is right and (left is None or isinstance(left, bool))


def _weigh(_context: Context, value: Json) -> Json:
    TANK.get().weigh((value,))
    return value


def _search(context: Context, value: Json) -> Json:
    """The right side of `in`. Finding a key takes no longer in a large object."""
    return value if isinstance(value, dict) else _weigh(context, value)


def _spend(_context: Context, units: int) -> bool:
    TANK.get().spend(units)
    return True
