"""What a service tells the gateway, which keeps the audit log."""

from fastapi import FastAPI, Request
from fastapi.routing import APIRoute
from pydantic import BaseModel

from edgewise_platform.web.routing import router

OPERATIONS_ROUTE = "/operations"
SENSITIVE_HEADER, SHOWN = "edgewise-sensitive", "shown"
"""On a reply that has sensitive fields unmasked. It puts the request in the audit log."""

routes = router("health")


class Operation(BaseModel, frozen=True):
    name: str
    method: str
    template: str
    takes_json: bool


def operations_of(app: FastAPI) -> list[Operation]:
    return [
        Operation(name=route.name, method=method, template=route.path, takes_json=bool(route.body_field))
        for route in app.routes
        if isinstance(route, APIRoute)
        for method in route.methods or ()
    ]


@routes.get(OPERATIONS_ROUTE, include_in_schema=False)
async def list_operations(request: Request) -> list[Operation]:
    """Unlike the OpenAPI document, it takes no time to make."""
    return operations_of(request.app)
