"""The typed Python client for Edgewise. Reply types are in `edgewise.models`.

`load` runs a workflow in this process, with no server.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from edgewise.client import Client
from edgewise.errors import EdgewiseError, Refused, Unreachable
from edgewise.numbers import LongFloat
from edgewise_core.canvas import Canvas, Contract, Edge, Node
from edgewise_core.values.limits import Limits

if TYPE_CHECKING:
    from edgewise.embedded.deciding import Decider, Decision, load
else:

    def __getattr__(name: str) -> object:
        """A program that only calls a server does not wait for the readers of files to be imported."""
        if name in ("Decider", "Decision", "load"):
            return getattr(import_module("edgewise.embedded.deciding"), name)
        raise AttributeError(f"module 'edgewise' has no attribute {name!r}")


__all__ = [
    "Canvas",
    "Client",
    "Contract",
    "Decider",
    "Decision",
    "Edge",
    "EdgewiseError",
    "Limits",
    "LongFloat",
    "Node",
    "Refused",
    "Unreachable",
    "load",
]
