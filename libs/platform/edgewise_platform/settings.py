"""Every setting, each read from the environment as EDGEWISE_<NAME>."""

import os
from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from edgewise_core.values.limits import Limits
from edgewise_platform.egress.rule import EgressRule


class SetupError(Exception):
    """The installation cannot start. The message is for the person starting it."""


def is_root() -> bool:
    return os.name == "posix" and os.geteuid() == 0


def _default_cache() -> Path:
    # Under root PostgreSQL runs as another user, who cannot enter root's home to find its programs.
    return Path("/var/cache/edgewise") if is_root() else platformdirs.user_cache_path("edgewise")


class Settings(Limits, BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="EDGEWISE_", env_ignore_empty=True, hide_input_in_errors=True
    )

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("edgewise"))
    cache: Path = Field(default_factory=_default_cache)
    spare_keys: Path = Field(default_factory=lambda: platformdirs.user_config_path("edgewise") / "spare-keys")
    api_key: SecretStr | None = None
    url: str | None = None
    public_url: str | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    metrics_token: Annotated[SecretStr, Field(min_length=16)] | None = None
    stop_seconds: PositiveInt = 35

    database_url: SecretStr | None = None
    database_pool_size: PositiveInt = 10
    redis_url: SecretStr | None = None
    internal_secret: Annotated[SecretStr, Field(min_length=16)] | None = None
    encryption_key: Annotated[SecretStr, Field(min_length=16)] | None = None
    authoring_url: str | None = None
    reasoner_url: str | None = None
    executor_url: str | None = None
    graphrag_url: str | None = None
    assistant_url: str | None = None
    gateway_url: str | None = None

    llm_base_url: str | None = None
    llm_api_key: SecretStr | None = None
    llm_model: str | None = None
    vision_model: str | None = None
    max_assistant_rounds: PositiveInt = 20
    max_assistant_tokens_per_day: PositiveInt = 10_000_000
    max_image_bytes: PositiveInt = 10_000_000
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    remote_embedding_model: str | None = None
    remote_embedding_url: str | None = None
    remote_embedding_api_key: SecretStr | None = None
    reasoner_model_overrules: bool = False
    reasoner_model_seconds: PositiveFloat = 20
    reasoner_context_tokens: Annotated[int, Field(ge=1500)] = 8000
    sweep_seconds: PositiveFloat = 10

    egress_allow: str = ""
    egress_proxy: SecretStr | None = None
    egress_no_proxy: str = ""
    effect_timeout_seconds: PositiveFloat = 300
    max_runs_per_tenant: PositiveInt = 100
    max_calls_per_tenant: PositiveInt = 200
    max_runs_per_executor: PositiveInt = 200
    run_retention_days: Annotated[float, Field(gt=0, le=10_000)] | None = None

    code_workers: PositiveInt = Field(default_factory=lambda: max(os.cpu_count() or 1, 4))
    bubblewrap: str = "bwrap"
    max_code_seconds: PositiveFloat = 30
    max_code_memory_bytes: PositiveInt = 256_000_000
    max_repository_bytes: PositiveInt = 100_000_000

    max_body_bytes: PositiveInt = 10_000_000
    max_upload_bytes: PositiveInt = 50_000_000
    max_requests_per_second: PositiveFloat | None = None

    @field_validator("home", "cache", "spare_keys")
    @classmethod
    def _make_absolute(cls, folder: Path) -> Path:
        return folder.expanduser().resolve()

    @field_validator("embedding_model")
    @classmethod
    def _make_absolute_if_folder(cls, model: str) -> str:
        folder = Path(model).expanduser()
        return str(folder.resolve()) if folder.is_dir() else model

    @field_validator("egress_allow", "egress_no_proxy")
    @classmethod
    def _check_entries(cls, allowed: str) -> str:
        EgressRule(allowed)
        return allowed

    @field_validator("egress_proxy")
    @classmethod
    def _check_proxy(cls, proxy: SecretStr | None) -> SecretStr | None:
        EgressRule(proxy=proxy.get_secret_value() if proxy else "")
        return proxy

    def egress_rule(self) -> EgressRule:
        proxy = self.egress_proxy.get_secret_value() if self.egress_proxy else ""
        return EgressRule(self.egress_allow, proxy, self.egress_no_proxy)

    def needed(self, name: str) -> str:
        """A setting that has no default, but that the caller cannot work without."""
        value = getattr(self, name)
        if value is None:
            raise SetupError(f"Set EDGEWISE_{name.upper()}. `edgewise up` does this by itself.")
        return value.get_secret_value() if isinstance(value, SecretStr) else str(value)
