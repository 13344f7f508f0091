from dataclasses import dataclass
from functools import lru_cache

import jinja2
from jinja2 import meta, nodes

from edgewise_core.expressions import value_too_large
from edgewise_core.jinja.fuel import TANK, Tank
from edgewise_core.jinja.metering import Metering
from edgewise_core.jinja.sandbox import Sandbox
from edgewise_core.values import Json, JsonObject, NodeFailure

_FILE = "<template>"
_DEEPEST = 60
_MOST_PARTS = 10_000
_SANDBOXES = {trims: Sandbox(trim_blocks=trims) for trims in (False, True)}


@dataclass(frozen=True, slots=True)
class Compiled:
    template: jinja2.Template
    variables: frozenset[str]
    """Those that it reads and does not set."""

    def render(self, inputs: JsonObject, max_bytes: int) -> str:
        """Raises NodeFailure."""
        token = TANK.set(Tank())
        try:
            text = self.template.render(
                {name: _copy(inputs[name]) for name in self.variables & inputs.keys()}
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


def _copy(value: Json) -> Json:
    """A template may change its lists, and other nodes read the same ones."""
    if isinstance(value, dict):
        return {key: _copy(item) for key, item in value.items()}
    return list(map(_copy, value)) if isinstance(value, list) else value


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
        _check_size(tree)
        Metering().visit(tree)
        tree.set_environment(sandbox)
        return Compiled(sandbox.from_string(tree), frozenset(meta.find_undeclared_variables(tree)))
    except jinja2.TemplateSyntaxError as error:
        raise ValueError(f"Line {error.lineno} of the template: {str(error.message).rstrip('.')}") from None
    except (RecursionError, MemoryError):
        raise ValueError("The template is nested too deeply") from None
    except SyntaxError as error:
        raise ValueError(f"The template cannot be compiled: {error.msg}") from None


def _check_size(tree: nodes.Node) -> None:
    if sum(1 for _ in tree.find_all(nodes.Node)) > _MOST_PARTS:
        raise ValueError(f"The template has more than {_MOST_PARTS:,} parts; split it up")
    level = [tree]
    for _ in range(_DEEPEST):
        if not (level := [child for node in level for child in node.iter_child_nodes()]):
            return
    raise RecursionError
