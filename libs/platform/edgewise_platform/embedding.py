"""The local embedding model. It loads in the background, and services do without it until it has."""

import asyncio
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from contextvars import Context
from pathlib import Path
from typing import TYPE_CHECKING

import structlog

from edgewise.models.queries import ModelStatus
from edgewise_platform.memory import release_free_memory
from edgewise_platform.settings import Settings

if TYPE_CHECKING:
    from edgewise_platform.sentence_model import SentenceModel

log = structlog.get_logger()

_MODEL_FILE = "onnx/model_quantized.onnx"
_FILES = [_MODEL_FILE, "config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"]
_RETRY_SECONDS = 300

_loading = threading.Lock()
_loaded: dict[Path, "SentenceModel"] = {}


def local_copy(settings: Settings) -> Path | None:
    """The model's folder, if it needs no download."""
    if (folder := Path(settings.embedding_model)).is_dir():
        return folder
    # The documented layout of Hugging Face's cache, whose library is slow to import.
    repository = settings.cache / "models" / f"models--{settings.embedding_model.replace('/', '--')}"
    with suppress(OSError):
        folder = repository / "snapshots" / (repository / "refs/main").read_text().strip()
        if all((folder / name).is_file() for name in _FILES):
            return folder
    return None


def _fetch(settings: Settings) -> Path:
    from huggingface_hub import snapshot_download  # noqa: PLC0415 - slow to import

    return Path(
        snapshot_download(
            settings.embedding_model, allow_patterns=_FILES, cache_dir=settings.cache / "models"
        )
    )


def _load_once(folder: Path) -> "SentenceModel":
    """Services that run in one process share one copy."""
    from edgewise_platform.sentence_model import SentenceModel  # noqa: PLC0415 - slow to import

    with _loading:
        if folder not in _loaded:
            _loaded[folder] = SentenceModel(folder, _MODEL_FILE)
            release_free_memory()
        return _loaded[folder]


async def download(settings: Settings) -> Path:
    """In a daemon thread, so that a download that hangs does not keep the process from exiting.

    Loading the model must not be in one: exiting while a thread is inside the ONNX runtime aborts.
    """
    outcome: Future[Path] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(_fetch(settings))
        except Exception as error:  # noqa: BLE001 - handed to whoever awaits it
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__


class Embedder:
    def __init__(self, settings: Settings) -> None:
        self.name = settings.embedding_model
        self.has_tried = asyncio.Event()
        self._settings = settings
        self._model: SentenceModel | None = None
        self._error: str | None = None

    @property
    def is_ready(self) -> bool:
        return self._model is not None

    @property
    def status(self) -> ModelStatus:
        state = "ready" if self._model else "unavailable" if self._error else "loading"
        return ModelStatus(name=self.name, state=state, error=self._error)

    async def load(self) -> None:
        """Returns once the model is loaded, trying again every few minutes."""
        while not self._model:
            try:
                settings = self._settings
                folder = await asyncio.to_thread(local_copy, settings) or await download(settings)
                self._model, self._error = await asyncio.to_thread(_load_once, folder), None
            except Exception as error:  # noqa: BLE001 - whatever the cause, the service goes on without
                self._error = first_line(error)
                log.warning("embedding_model_unavailable", model=self.name, error=self._error)
            self.has_tried.set()
            await asyncio.sleep(0 if self._model else _RETRY_SECONDS)

    def knows(self, word: str) -> bool:
        """Whether it is a word of the model's vocabulary. Any may be, until the model has loaded."""
        return self._model is None or self._model.knows(word)

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        # In no tenant's thread: the model leaves the interpreter free, so it need not take turns.
        embedding = Context().run(
            asyncio.get_running_loop().run_in_executor, None, self.embed_blocking, texts
        )
        return await embedding

    def embed_blocking(self, texts: Sequence[str]) -> list[list[float]]:
        """Vectors of length 1. For a worker thread, which must not be a daemon."""
        if self._model is None:
            raise RuntimeError("The embedding model is not loaded.")
        # One at a time: a quantised model's output depends slightly on the rest of its batch.
        return [self._model.embed(text) for text in texts]
