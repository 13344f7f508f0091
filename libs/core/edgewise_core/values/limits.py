"""Bounds on the size of a canvas and of a run."""

from pydantic import BaseModel, PositiveInt


class Limits(BaseModel):
    max_nodes: PositiveInt = 5_000
    max_edges: PositiveInt = 20_000
    max_nesting: PositiveInt = 64
    max_rounds: PositiveInt = 10_000
    max_steps: PositiveInt = 100_000
    max_template_fuel: PositiveInt = 20_000_000
    max_formula_steps: PositiveInt = 2_000_000
    max_value_bytes: PositiveInt = 4_000_000
    max_call_depth: PositiveInt = 16

    def limits_alone(self) -> "Limits":
        """Without the fields of a subclass, such as the settings, some of which are secret."""
        return Limits(**{name: getattr(self, name) for name in Limits.model_fields})
