"""Checking a formula, and trying it on sample values, without saving it."""

from pydantic import Field

from edgewise.models.common import Body, Notice, Reply, VersionNumber, example
from edgewise_core.nodes.declaration import Moment
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.model import Name


class FormulaRequest(Body):
    model_config = example({"formula": "input.age >= 18", "values": {"input.age": 40}})

    formula: str
    version: VersionNumber | None = None
    """By default, the latest."""
    node_id: Name | None = None
    """The node that reads it. Without one, it is read when the run ends, as an output binding is."""
    moment: Moment = "start"
    """`finished` for a write, `round_start` for a loop's `while`, `round_end` for `collect` and `until`."""
    is_condition: bool = False
    """It must give true or false."""
    is_rule: bool = False
    """It is for the `always` of a rule, which reads `input`, `nodes`, `output` and `outcome`."""
    values: JsonObject | None = None
    """By path, a sample for each of its `reads`. Without this it is only checked."""


class Mistake(Reply):
    code: str
    message: str
    remedy: str
    character: int
    """Counted from 1."""


class CheckedFormula(Reply):
    type: str = "any"
    """Of its result, as in `number` or `list of string`."""
    mistakes: list[Mistake] = Field(default_factory=list)
    reads: dict[str, JsonObject] = Field(default_factory=dict)
    """By path, the schema of each value that it reads."""
    has_value: bool = False
    value: Json = None
    error: Notice | None = None
    """Why it has no value for these samples."""
