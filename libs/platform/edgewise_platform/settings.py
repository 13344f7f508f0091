"""Every setting, each read from the environment as EDGEWISE_<NAME>.

The fields' docstrings are the text of docs/settings-reference.md, so their links start from docs/.
"""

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
    """The [folder for data, keys and logs](operating.md#the-home). On Linux, `~/.local/share/edgewise`."""
    cache: Path = Field(default_factory=_default_cache)
    """The folder for downloaded programs and models, which all homes share. On Linux, `~/.cache/edgewise`.
    For root it is `/var/cache/edgewise`, and the user `nobody` must be able to enter it."""
    spare_keys: Path = Field(default_factory=lambda: platformdirs.user_config_path("edgewise") / "spare-keys")
    """The folder for the keys that open [backups](operating.md#backups). On Linux,
    `~/.config/edgewise/spare-keys`."""
    api_key: SecretStr | None = None
    """For a client, the key to send. For a server's first start, the admin key: 16 or more ASCII characters,
    which `edgewise up` generates if this is not set."""
    url: str | None = None
    """Where a client connects. The command line defaults to the `edgewise up` of the same home."""
    public_url: str | None = None
    """The address at which others reach Edgewise. [Signed links](files.md#links) start with it. `edgewise up`
    defaults to the address that it listens on. Set it for `edgewise serve executor`."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """`debug`, `info`, `warning` or `error`."""
    metrics_token: Annotated[SecretStr, Field(min_length=16)] | None = None
    """The token for [`/metrics`](monitoring.md#metrics), of 16 or more characters. `edgewise up` generates
    one."""
    stop_seconds: PositiveInt = 35
    """How long a shutdown waits for requests in progress."""
    sweep_seconds: PositiveFloat = 10
    """How often the services clean up, and look for changes whose event they missed."""

    database_url: SecretStr | None = None
    """The `postgresql://` URL of [your own server](operating.md#your-own-postgresql). Without it, `edgewise
    up` runs one."""
    database_pool_size: PositiveInt = 10
    """The database connections of each service."""
    redis_url: SecretStr | None = None
    """The URL of a Redis or Valkey server, which needs no persistence. Without it, `edgewise up` runs one."""
    internal_secret: Annotated[SecretStr, Field(min_length=16)] | None = None
    """Authenticates the services to each other. Whoever has it can act as any tenant. It has 16 or more
    characters, and `edgewise up` generates one."""
    encryption_key: Annotated[SecretStr, Field(min_length=16)] | None = None
    """[Encrypts secrets](calls.md#the-encryption-key). It has 16 or more characters, and `edgewise up`
    generates one."""
    authoring_url: str | None = None
    """Where the authoring service listens, [if it runs separately](deployment.md#a-process-for-each-part)."""
    reasoner_url: str | None = None
    """Where the reasoner listens."""
    executor_url: str | None = None
    """Where the executor listens."""
    graphrag_url: str | None = None
    """Where the search service listens."""
    assistant_url: str | None = None
    """Where the assistant listens."""
    gateway_url: str | None = None
    """Where the gateway listens."""

    llm_base_url: str | None = None
    """The server of the installation's [language model](models.md)."""
    llm_api_key: SecretStr | None = None
    """The key for that server."""
    llm_model: str | None = None
    """The name of the model on that server."""
    vision_model: str | None = None
    """Another model on that server, which [reads pictures](assistant.md#from-a-picture) for the assistant."""
    max_assistant_rounds: PositiveInt = 20
    """The model requests in one turn of [the assistant](assistant.md#chat)."""
    max_assistant_tokens_per_day: PositiveInt = 10_000_000
    """The tokens that one tenant's assistant may use in a day (UTC)."""
    max_image_bytes: PositiveInt = 10_000_000
    """The size of a picture for the assistant."""
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    """The [model for search](search.md#the-model): a Hugging Face repository or a folder."""
    remote_embedding_model: str | None = None
    """A model on an OpenAI-compatible server, which search then uses instead."""
    remote_embedding_url: str | None = None
    """The server of that model. By default, the language model's server."""
    remote_embedding_api_key: SecretStr | None = None
    """The key for that server."""
    reasoner_model_overrules: bool = False
    """Whether the language model may replace the edges that Edgewise itself
    [suggests](suggestions.md#the-language-model)."""
    reasoner_model_seconds: PositiveFloat = 20
    """How long a request for suggestions waits for the language model."""
    reasoner_context_tokens: Annotated[int, Field(ge=1500)] = 8000
    """The context size that the prompt for suggestions and its reply must fit in. At least 1,500."""

    egress_allow: str = ""
    """The [private hosts and networks](calls.md#the-egress-rule) that workflows may call, separated by
    commas."""
    egress_proxy: SecretStr | None = None
    """A [proxy](calls.md#a-proxy-and-a-certificate-authority) for the calls that workflows make."""
    egress_no_proxy: str = ""
    """The hosts and networks that workflows call without that proxy."""
    effect_timeout_seconds: PositiveFloat = 300
    """The timeout of a call whose node has no `timeout_seconds`."""
    max_runs_per_tenant: PositiveInt = 100
    """The [active runs](deployment.md#more-executors) of one tenant. Further runs queue."""
    max_calls_per_tenant: PositiveInt = 200
    """The calls that one executor makes at once for one tenant. Further calls wait."""
    max_runs_per_executor: PositiveInt = 200
    """The active runs of one executor. Further runs queue."""
    run_retention_days: Annotated[float, Field(gt=0, le=10_000)] | None = None
    """How long a run is kept after it ends, up to 10,000 days. Without it, runs are kept for ever."""

    code_workers: PositiveInt = Field(default_factory=lambda: max(os.cpu_count() or 1, 4))
    """How many [code nodes](code.md#code) each runtime runs at once on one executor. By default, the number
    of cores, and at least 4."""
    bubblewrap: str = "bwrap"
    """The bubblewrap program, which isolates code in the runtime `cpython`."""
    max_code_seconds: PositiveFloat = 30
    """The time that one code node may take."""
    max_code_memory_bytes: PositiveInt = 256_000_000
    """The memory that one code node may use."""
    max_repository_bytes: PositiveInt = 100_000_000
    """The compressed size of the commit that `clone-repo` fetches."""

    max_body_bytes: PositiveInt = 10_000_000
    """The size of a request's body."""
    max_upload_bytes: PositiveInt = 50_000_000
    """The size of a file or an import."""
    max_requests_per_second: PositiveFloat | None = None
    """The requests of one key, counted in each gateway process. Without it, there is no limit."""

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
