from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal, localcontext
from functools import cache, lru_cache

import jinja2
from jinja2 import meta, nodes

from edgewise_core.language.jinja.decimals import Exact, Literals
from edgewise_core.language.jinja.fuel import TANK, Tank
from edgewise_core.language.jinja.metering import Metering
from edgewise_core.language.jinja.names import allowed_to_be_absent, read_before_set
from edgewise_core.language.jinja.sandbox import DecimalSandbox, Sandbox
from edgewise_core.values import Json, JsonObject, NodeFailure, value_too_large
from edgewise_core.values.meter import Budget
from edgewise_core.values.numbers import UNROUNDED

_FILE = "<template>"
_DEEPEST = 60
_MOST_PARTS = 10_000
_PER_UNIT = 4
"""The parts of a template, or items of its inputs, that a unit of the run's fuel gets ready."""
_BINARY = {trims: Sandbox(trim_blocks=trims) for trims in (False, True)}
_DECIMAL = {trims: DecimalSandbox(trim_blocks=trims) for trims in (False, True)}


@dataclass(frozen=True, slots=True)
class Compiled:
    template: jinja2.Template
    variables: frozenset[str]
    """Those that it takes from the inputs."""
    needed: frozenset[str]
    """Those of them that it may read before it has set them, and does not allow to be absent."""
    parts: int
    binary_template: Callable[[], jinja2.Template]
    """Computes with floats. Few runs need it, so it is compiled when one does."""

    def render(
        self,
        inputs: JsonObject,
        max_bytes: int,
        budget: Budget | None = None,
        *,
        is_binary: bool = False,
        is_strict: bool = False,
    ) -> str:
        """Raises NodeFailure. If it is strict, it does so rather than print a missing field as nothing."""
        fraction: Callable[[Json], Json] = float if is_binary else Exact.of
        token = TANK.set(tank := Tank(budget, is_strict=is_strict))
        try:
            tank.charge_run(1 + self.parts // _PER_UNIT)
            names = sorted(self.variables & inputs.keys())
            copies = {name: _copy(inputs[name], tank, fraction) for name in names}
            with localcontext(UNROUNDED):
                text = (self.binary_template() if is_binary else self.template).render(copies)
            size = len(text.encode())
        except NodeFailure:
            raise
        except Exception as error:  # noqa: BLE001 - whatever Python raises at the author's mistake
            cause = str(error)[:300].rstrip(".") or type(error).__name__
            raise NodeFailure("template_failed", f"The template failed{_line_of(error)}: {cause}.") from None
        finally:
            TANK.reset(token)
        if size > max_bytes:
            raise value_too_large(max_bytes)
        return text


def _copy(value: Json, tank: Tank, fraction: Callable[[Json], Json]) -> Json:
    """A template may change its lists, and other nodes read the same ones."""
    if not isinstance(value, dict | list):
        return fraction(value) if isinstance(value, float | Decimal) else value
    tank.charge_run(1 + len(value) // _PER_UNIT)
    if isinstance(value, dict):
        return {key: _copy(item, tank, fraction) for key, item in value.items()}
    return [_copy(item, tank, fraction) for item in value]


def _line_of(error: Exception) -> str:
    line, trace = "", error.__traceback__
    while trace:
        if trace.tb_frame.f_code.co_filename == _FILE:
            line = f" at line {trace.tb_lineno}"
        trace = trace.tb_next
    return line


@lru_cache(maxsize=512)
def compile_template(source: str, *, trim_blocks: bool) -> Compiled:
    """Raises ValueError, with the line of the mistake."""
    try:
        template, tree, parts = _compiled(_DECIMAL[trim_blocks], source)
        variables = frozenset(meta.find_undeclared_variables(tree))
        needed = variables.intersection(read_before_set(tree.body, set())) - allowed_to_be_absent(tree)
        binary = cache(lambda: _compiled(_BINARY[trim_blocks], source)[0])
        return Compiled(template, variables, needed, parts, binary)
    except jinja2.TemplateSyntaxError as error:
        raise ValueError(f"Line {error.lineno} of the template: {str(error.message).rstrip('.')}") from None
    except (RecursionError, MemoryError):
        raise ValueError("The template is nested too deeply") from None
    except SyntaxError as error:
        raise ValueError(f"The template cannot be compiled: {error.msg}") from None


def _compiled(sandbox: Sandbox, source: str) -> tuple[jinja2.Template, nodes.Template, int]:
    tree = sandbox.parse(source)
    parts = _checked_size(tree)
    Literals().visit(Metering().visit(tree))
    tree.set_environment(sandbox)
    return sandbox.from_string(tree), tree, parts


def _checked_size(tree: nodes.Node) -> int:
    if (parts := sum(1 for _ in tree.find_all(nodes.Node))) > _MOST_PARTS:
        raise ValueError(f"The template has more than {_MOST_PARTS:,} parts; split it up")
    level = [tree]
    for _ in range(_DEEPEST):
        if not (level := [child for node in level for child in node.iter_child_nodes()]):
            return parts
    raise RecursionError
