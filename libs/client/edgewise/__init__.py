"""The typed Python client for Edgewise. Reply types are in `edgewise.models`."""

from edgewise.client import Client
from edgewise.errors import EdgewiseError, Refused, Unreachable
from edgewise.numbers import LongFloat
from edgewise_core.canvas import Canvas, Contract, Edge, Node

__all__ = [
    "Canvas",
    "Client",
    "Contract",
    "Edge",
    "EdgewiseError",
    "LongFloat",
    "Node",
    "Refused",
    "Unreachable",
]
