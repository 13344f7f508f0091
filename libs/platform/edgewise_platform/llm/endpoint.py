from dataclasses import dataclass, field, replace
from typing import Self

from edgewise_platform.llm.errors import ModelError
from edgewise_platform.settings import Settings, SetupError


@dataclass(frozen=True, slots=True)
class Endpoint:
    """A model on a server, and how patient to be with it."""

    base_url: str
    model: str
    api_key: str | None = field(default=None, repr=False)
    timeout_seconds: float = 300
    """For one call, with its retries and all of its stream."""
    max_retries: int = 2

    @classmethod
    def configured(cls, settings: Settings, model: str | None = None) -> Self:
        """The installation's own chat model, or another on the same server."""
        model = model or settings.llm_model
        if not settings.llm_base_url or not model:
            needed = {"EDGEWISE_LLM_BASE_URL": settings.llm_base_url, "EDGEWISE_LLM_MODEL": model}
            unset = " and ".join(name for name, value in needed.items() if not value)
            raise ModelError("model_not_configured", f"No language model is configured. Set {unset}.")
        key = settings.llm_api_key
        return cls(settings.llm_base_url, model, key.get_secret_value() if key else None)

    @classmethod
    def for_embeddings(cls, settings: Settings) -> Self:
        """The chat server's key is never sent to another server."""
        url, key = settings.remote_embedding_url, settings.remote_embedding_api_key
        if not url:
            url, key = settings.llm_base_url, key or settings.llm_api_key
        if not url or not settings.remote_embedding_model:
            raise SetupError("EDGEWISE_REMOTE_EMBEDDING_MODEL needs EDGEWISE_REMOTE_EMBEDDING_URL.")
        return cls(url, settings.remote_embedding_model, key.get_secret_value() if key else None)

    def within(self, seconds: float, *, retries: int | None = None) -> Self:
        return replace(
            self, timeout_seconds=seconds, max_retries=self.max_retries if retries is None else retries
        )
