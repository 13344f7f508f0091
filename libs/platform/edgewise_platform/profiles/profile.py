import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from edgewise.models.selections import Ability, Feature
from edgewise_core.values import Json
from edgewise_platform.redaction import redacted

_ADDRESS = re.compile(r"\s*(https?)://(?:[^\s/]{1,500}@)?([\w.-]{0,253})(\{?)", re.IGNORECASE)
_MODEL = re.compile(r"[\w./:@ -]{1,120}")
_MAKERS = {
    "open ai": r"gpt|^o\d|dall-e|whisper|^text-embedding-(?:3|ada)",
    "anthropic": "claude",
    "google gemini": "gemini",
    "deep seek": "deepseek",
    "mistral": "mistral|mixtral",
}


@dataclass(slots=True)
class Profile:
    """It never has the value of a credential, nor more of an address than its scheme and host."""

    does: set[Ability] = field(default_factory=set)
    services: set[str] = field(default_factory=set)
    models: set[str] = field(default_factory=set)
    hosts: set[str] = field(default_factory=set)
    schemes: set[str] = field(default_factory=set)
    methods: set[str] = field(default_factory=set)
    secrets: set[str] = field(default_factory=set)
    features: set[Feature] = field(default_factory=set)
    limits: dict[str, float] = field(default_factory=dict)
    """Its `timeout` in seconds and its `attempts`, where they are set to a number."""
    callee: str | None = None
    is_a_tool: bool = False
    """Its edge leads to the agent that may call it, and says nothing of their order."""

    def add_address(self, url: Json) -> None:
        if isinstance(url, str) and (found := _ADDRESS.match(url)):
            self.schemes.add(found[1].lower())
            if not found[3] or re.search(r"\.[a-z]{2,}$", found[2]):  # else the rest of the host is computed
                self.hosts.add(found[2].lower())

    def add_model(self, name: Json) -> None:
        if isinstance(name, str) and _MODEL.fullmatch(name):
            # The date in a model's name would make it look like a key.
            undated = re.sub(r"\b[a-z]?\d{1,8}[a-z]?\b", "v", name, flags=re.IGNORECASE)
            self.models.add(name if redacted(undated) == undated else redacted(name))

    def add_makers(self) -> None:
        for maker, pattern in _MAKERS.items():
            if any(re.search(pattern, name, re.IGNORECASE) for name in self.models):
                self.services.add(maker)


def spelt(name: str) -> str:
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", name).lower().split())


def settings_in(value: Json, name: str = "") -> Iterator[tuple[str, Json]]:
    """Each plain value, with the name of its setting. A wrapper such as `{"value": …}` is looked through."""
    if isinstance(value, list):
        for item in value:
            yield from settings_in(item, name)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from settings_in(item, name if key in ("value", "template") else key)
    else:
        yield name, value
