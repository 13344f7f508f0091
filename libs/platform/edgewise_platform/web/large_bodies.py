"""Validates a large body, and writes the reply to it, in a thread. FastAPI does both on the event loop."""

import asyncio
from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from inspect import isclass, iscoroutinefunction
from typing import NamedTuple

from fastapi.dependencies.models import Dependant
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError

from edgewise_core.values import Json
from edgewise_core.values.samples import beginning_of
from edgewise_platform.fairness.threads import is_large

_MANY_ERRORS = 100

written_reply: ContextVar[tuple[object, bytes] | None] = ContextVar("written_reply", default=None)


class _Unvalidated(NamedTuple):
    body: Json


def spare_the_loop(route: Dependant, write_reply: Callable[[Json], bytes] | None) -> None:
    """Validation still comes after the route's dependencies, which may refuse the request sooner."""
    endpoint = route.call
    if len(route.body_params) != 1 or not iscoroutinefunction(endpoint):
        return
    (field,) = route.body_params
    model, validate = field.field_info.annotation, field.validate
    if not (isclass(model) and issubclass(model, BaseModel)) or "validate" in vars(field):
        return

    def put_off(body: Json, *more: Json, **options: Json) -> Json:
        return (_Unvalidated(body), []) if is_large.get() else validate(body, *more, **options)

    @wraps(endpoint)
    async def call(**arguments: Json) -> Json:
        if type(given := arguments[field.name]) is not _Unvalidated:
            return await endpoint(**arguments)
        arguments[field.name] = await asyncio.to_thread(_validated, model, given.body)
        if isinstance(reply := await endpoint(**arguments), BaseModel) and write_reply:
            written_reply.set((reply, await asyncio.to_thread(write_reply, reply)))
        return reply

    vars(field)["validate"], route.call = put_off, call


def _validated(model: type[BaseModel], body: Json) -> BaseModel:
    try:
        return model.model_validate(body)
    except ValidationError as error:
        found = error
    if found.error_count() > _MANY_ERRORS:  # listing them all would be one long hold of the interpreter
        try:
            model.model_validate(beginning_of(body)[0])
        except ValidationError as error:
            found = error if error.error_count() > _MANY_ERRORS else found
    first = found.errors(include_url=False, include_context=False, include_input=False)[:_MANY_ERRORS]
    raise RequestValidationError([each | {"loc": ("body", *each["loc"])} for each in first])
