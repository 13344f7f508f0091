"""Calls the busiest route without FastAPI's middleware and dependency solver, a fifth of a short run's cost.

It takes only a request that is small and well formed, and has no query and none of the route's optional
headers. Any other goes the usual way, so the route's declaration alone says what is accepted.
"""

from contextlib import suppress

from fastapi import FastAPI, Request
from fastapi.routing import APIRoute
from pydantic import BaseModel
from starlette.types import Message, Receive, Scope, Send

from edgewise_core.values.wire import load_foreign
from edgewise_platform.web.problems import reply_to

_LARGEST_BODY = 16_000


class Shortcut:
    """For a route that takes a model and returns a Response, and whose dependencies need only the request."""

    def __init__(self, app: FastAPI, route: APIRoute) -> None:
        needs = route.dependant
        if any(each.dependencies or each.path_params or each.body_params for each in needs.dependencies):
            raise TypeError(f"A dependency of {route.name} needs more than the request.")
        self._app, self._route = app, route
        self._dependencies = [
            (each.name, each.call) for each in needs.dependencies if each.name and each.call
        ]
        self._headers = {field.alias.encode() for each in needs.dependencies for field in each.header_params}
        [body] = needs.body_params
        self._body_name = body.name
        self._model: type[BaseModel] = route.endpoint.__annotations__[body.name]

    async def try_first(self, scope: Scope, receive: Receive, send: Send) -> Receive | None:
        """None if it has replied. Otherwise, what gives the request's body from its start."""
        route, app = self._route, self._app
        found = scope.get("method") == "POST" and route.path_regex.match(scope["path"])
        if not found or scope["query_string"] or not self._headers.isdisjoint(dict(scope["headers"])):
            return receive
        message = await receive()
        if (body := self._body_in(message)) is None:
            return replaying(message, receive)
        scope["app"], scope["route"] = app, route
        request = Request(scope, receive)
        arguments: dict[str, object] = {**found.groupdict(), self._body_name: body}
        if name := route.dependant.request_param_name:
            arguments[name] = request
        try:
            for name, dependency in self._dependencies:
                arguments[name] = await dependency(request)
            response = await route.endpoint(**arguments)
        except Exception as error:  # noqa: BLE001 - as the middleware does
            response = reply_to(error)
        await response(scope, receive, send)
        return None

    def _body_in(self, message: Message) -> BaseModel | None:
        if len(sent := message.get("body", b"")) <= _LARGEST_BODY and not message.get("more_body"):
            with suppress(ValueError):
                return self._model.model_validate(load_foreign(sent, self._app.state.settings.max_nesting))
        return None


def replaying(message: Message, receive: Receive) -> Receive:
    """Gives a message that has been received already, and then the rest."""
    unread = [message]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
