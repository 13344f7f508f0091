from edgewise_core.values import NodeFailure

_TRANSIENT = frozenset({"model_unavailable", "model_timeout", "model_rate_limited", "model_interrupted"})


class ModelError(NodeFailure):
    """A model gave no usable answer. The message never holds its key or its address."""

    def __init__(
        self, code: str, message: str, *, raw: str | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(code, message)
        self.raw = raw
        """What the model wrote, if it wrote anything."""
        self.retry_after = retry_after
        self.status: int | None = None
        """Set if the server turned the request down before any of a reply."""
        self.complaint = ""
        """What it then said. Not to be shown, as it may repeat the key."""

    @property
    def is_transient(self) -> bool:
        return self.code in _TRANSIENT
