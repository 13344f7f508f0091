"""What language models were asked to read and write."""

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
