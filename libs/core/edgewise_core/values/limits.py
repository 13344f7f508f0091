"""Bounds on the size of a canvas and of a run."""

from pydantic import BaseModel, ConfigDict, PositiveInt


class Limits(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    max_nodes: PositiveInt = 5_000
    """The nodes of one canvas."""
    max_edges: PositiveInt = 20_000
    """The edges of one canvas."""
    max_nesting: PositiveInt = 64
    """How deeply lists and objects may be nested in a request or a value."""
    max_rounds: PositiveInt = 10_000
    """The rounds of one loop or iteration."""
    max_steps: PositiveInt = 100_000
    """The steps of one run, including its sub-workflows."""
    max_template_fuel: PositiveInt = 20_000_000
    """The [work that templates may do](code.md) in one run, including its sub-workflows."""
    max_formula_steps: PositiveInt = 2_000_000
    """The steps that [formulas](formulas.md) may take in one run, including its sub-workflows."""
    max_value_bytes: PositiveInt = 4_000_000
    """The size of one value in a run, such as an input or the text of a response."""
    max_call_depth: PositiveInt = 16
    """How deeply sub-workflows may call each other. A run past it is rejected with `invalid_workflow`."""

    def limits_alone(self) -> "Limits":
        """Without the fields of a subclass, such as the settings, some of which are secret."""
        return Limits(**{name: getattr(self, name) for name in Limits.model_fields})
