"""What language models were asked to read and write."""

from datetime import date

from edgewise.models.common import Reply


class Usage(Reply):
    """Tokens, as the model's server counted them. What it did not report is 0."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    total_tokens: int = 0
    cached_tokens: int = 0
    """Those of the prompt that the server had cached."""
    reasoning_tokens: int = 0
    """Those of the completion that were spent on reasoning."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: getattr(self, name) + getattr(other, name) for name in Usage.model_fields})


class Spending(Usage):
    calls: int = 0
    """Those that the server answered."""


class ModelSpending(Spending):
    model: str
    is_shared: bool
    """It is the installation's model, and not one of the tenant's."""


class SourceSpending(Spending):
    source: str
    """`runs`, `assistant` or `search`."""


class DaySpending(Spending):
    day: date


class UsageReport(Reply):
    """What a tenant's runs and its assistant used. Days are in UTC, and both ends count."""

    since: date
    until: date
    total: Spending
    by_model: list[ModelSpending]
    by_source: list[SourceSpending]
    by_day: list[DaySpending]
