"""A result that holds a secret is encrypted in the journal, so that a replay has what really came back."""

from collections.abc import Callable

from pydantic import BaseModel

from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.journal import ENTRY, Entry, Settled
from edgewise_core.running.playback import Playback
from edgewise_core.running.program import Program
from edgewise_core.running.results import Observer
from edgewise_core.running.setup import Setup
from edgewise_core.values import Json, JsonObject, NodeFailure
from edgewise_core.values.wire import dump_json, load_json
from edgewise_executor.secrets.masking import SecretMask
from edgewise_executor.secrets.redaction import NO_SECRETS, Opened, Redactor, redactor_for
from edgewise_platform.cipher import Cipher
from edgewise_platform.refusals import Conflict


class _Contents(BaseModel):
    entry: str
    secrets: list[Opened]
    """As they were then, so that they are still redacted once they have been replaced or deleted."""
    hidden: list[Opened] = []
    """Those of them that no node may take apart."""


def sealed(
    cipher: Cipher, entry: Settled, outcome: str, secrets: list[Opened], hidden: list[Opened]
) -> Settled:
    contents = _Contents(entry=dump_json(entry).decode(), secrets=secrets, hidden=hidden).model_dump_json()
    return entry.model_copy(
        update={"result": Finished({}, outcome), "sealed": cipher.seal(contents).decode()}
    )


def resealed(cipher: Cipher, seal: str, rewrite: Callable[[str], str]) -> str:
    """With the JSON of the entry and of its secrets rewritten. Raises NodeFailure."""
    before = _Contents.model_validate_json(cipher.open(seal.encode()))
    after = rewrite(before.model_copy(update={"entry": rewrite(before.entry)}).model_dump_json())
    return seal if after == before.model_dump_json() else cipher.seal(after).decode()


class Echoes:
    """The secrets that have come back in the results of one run."""

    def __init__(self, cipher: Cipher) -> None:
        self._cipher = cipher
        self.secrets: frozenset[Opened] = frozenset()
        self._hidden: frozenset[Opened] = frozenset()

    @property
    def redactor(self) -> Redactor:
        return redactor_for(self.secrets)

    def mask_for(self, written: Callable[[], Json]) -> SecretMask | None:
        return SecretMask.of(self._hidden, written()) if self._hidden else None

    def unsealed(self, entry: Entry) -> Entry:
        if not isinstance(entry, Settled) or entry.sealed is None:
            return entry
        try:
            contents = _Contents.model_validate_json(self._cipher.open(entry.sealed.encode()))
        except NodeFailure as failure:
            detail = "A result of this run was stored under another EDGEWISE_ENCRYPTION_KEY. Add that key."
            raise Conflict(failure.code, detail) from None
        self.secrets |= set(contents.secrets)
        self._hidden |= set(contents.hidden)
        # A retry has its own times and counts for the entries that it takes over.
        result = vars(ENTRY.validate_python(load_json(contents.entry)))["result"]
        return entry.model_copy(update={"result": result, "sealed": None})


class UnsealingPlayback(Playback):
    """Its values may hold secrets, so whatever is shown or stored of them goes through `redactor_of`."""

    def __init__(
        self,
        program: Program,
        inputs: JsonObject,
        setup: Setup,
        echoes: Echoes,
        observer: Observer | None = None,
    ) -> None:
        self.echoes = echoes
        super().__init__(program, inputs, setup, observer, echoes)

    def apply(self, entry: Entry) -> None:
        super().apply(self.echoes.unsealed(entry))


def redactor_of(playback: Playback) -> Redactor:
    """A run that has no journal yet has met no secret."""
    return playback.echoes.redactor if isinstance(playback, UnsealingPlayback) else NO_SECRETS
