"""Shares a process's threads and workers between tenants, so that none can stall the others."""

from contextvars import ContextVar
from uuid import UUID

working_for: ContextVar[UUID | None] = ContextVar("working_for", default=None)
"""The tenant whose request or run this task serves. None for the installation's own work."""
