import logging
import traceback
from pathlib import Path

import structlog
from structlog.typing import EventDict, Processor

from edgewise_platform.telemetry.tracing import log_fields


def _add_origin(_logger: object, _method: str, event: EventDict) -> EventDict:
    event.update(log_fields())
    return event


def trace_of(error: BaseException, *, is_sensitive: bool) -> str:
    """A message may quote any value, so for a sensitive run there are only the places and kinds of errors."""
    if not is_sensitive:
        return "".join(traceback.format_exception(error))
    inner = error.exceptions if isinstance(error, BaseExceptionGroup) else filter(None, [error.__cause__])
    own = [*traceback.format_tb(error.__traceback__), f"{type(error).__qualname__}\n"]
    return "".join([*(trace_of(each, is_sensitive=True) for each in inner), *own])


def configure_logging(level: str, file: Path | None = None) -> None:
    """One JSON object a line, ours and the libraries' alike, to a file or to standard error."""
    shared: list[Processor] = [
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
        _add_origin,
    ]
    structlog.configure(
        processors=[
            structlog.stdlib.filter_by_level,
            *shared,
            structlog.stdlib.ProcessorFormatter.wrap_for_formatter,
        ],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    handler = logging.FileHandler(file, encoding="utf-8") if file else logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processor=structlog.processors.JSONRenderer(), foreign_pre_chain=shared
        )
    )
    logging.basicConfig(handlers=[handler], level=level.upper(), force=True)
    for chatty in ("httpx", "httpx2", "alembic"):
        logging.getLogger(chatty).setLevel(logging.WARNING)
