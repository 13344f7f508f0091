from dataclasses import dataclass
from functools import lru_cache

import jinja2
from jinja2 import meta, nodes

from edgewise_core.language.expressions import Budget, value_too_large
from edgewise_core.language.jinja.fuel import TANK, Tank
from edgewise_core.language.jinja.metering import Metering
from edgewise_core.language.jinja.names import read_before_set
from edgewise_core.language.jinja.sandbox import Sandbox
from edgewise_core.values import Json, JsonObject, NodeFailure

_FILE = "<template>"
_DEEPEST = 60
_MOST_PARTS = 10_000
_PER_UNIT = 4
"""The parts of a template, or items of its inputs, that a unit of the run's fuel gets ready."""
_SANDBOXES = {trims: Sandbox(trim_blocks=trims) for trims in (False, True)}


@dataclass(frozen=True, slots=True)
class Compiled:
    template: jinja2.Template
    variables: frozenset[str]
    """Those that it takes from the inputs."""
    needed: frozenset[str]
    """Those of them that it may read before it has set them."""
    parts: int

    def render(self, inputs: JsonObject, max_bytes: int, budget: Budget | None = None) -> str:
        """Raises NodeFailure."""
        token = TANK.set(tank := Tank(budget))
        try:
            tank.charge_run(1 + self.parts // _PER_UNIT)
            text = self.template.render(
                {name: _copy(inputs[name], tank) for name in sorted(self.variables & inputs.keys())}
            )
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


def _copy(value: Json, tank: Tank) -> Json:
    """A template may change its lists, and other nodes read the same ones."""
    if not isinstance(value, dict | list):
        return value
    tank.charge_run(1 + len(value) // _PER_UNIT)
    if isinstance(value, dict):
        return {key: _copy(item, tank) for key, item in value.items()}
    return [_copy(item, tank) for item in value]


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
    sandbox = _SANDBOXES[trim_blocks]
    try:
        tree = sandbox.parse(source)
        parts = _checked_size(tree)
        Metering().visit(tree)
        tree.set_environment(sandbox)
        template, variables = sandbox.from_string(tree), frozenset(meta.find_undeclared_variables(tree))
        return Compiled(template, variables, variables.intersection(read_before_set(tree.body, set())), parts)
    except jinja2.TemplateSyntaxError as error:
        raise ValueError(f"Line {error.lineno} of the template: {str(error.message).rstrip('.')}") from None
    except (RecursionError, MemoryError):
        raise ValueError("The template is nested too deeply") from None
    except SyntaxError as error:
        raise ValueError(f"The template cannot be compiled: {error.msg}") from None


def _checked_size(tree: nodes.Node) -> int:
    if (parts := sum(1 for _ in tree.find_all(nodes.Node))) > _MOST_PARTS:
        raise ValueError(f"The template has more than {_MOST_PARTS:,} parts; split it up")
    level = [tree]
    for _ in range(_DEEPEST):
        if not (level := [child for node in level for child in node.iter_child_nodes()]):
            return parts
    raise RecursionError
