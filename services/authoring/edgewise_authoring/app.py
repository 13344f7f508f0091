from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from fastapi import FastAPI
from starlette.types import ASGIApp

from edgewise_authoring.branches import routes as branches
from edgewise_authoring.catalog import routes as catalog
from edgewise_authoring.catalog.openapi import routes as apis
from edgewise_authoring.checks import routes as checks
from edgewise_authoring.formats import exporting, importing, mapping
from edgewise_authoring.history import changelog, events, publishing
from edgewise_authoring.history.scrubbing import SCRUBBING
from edgewise_authoring.parts import Parts
from edgewise_authoring.relations import bulk, history
from edgewise_authoring.reviews import routes as reviews
from edgewise_authoring.tables import IDEMPOTENCY_KEYS, OUTBOX
from edgewise_authoring.workflows import (
    duplicating,
    editing,
    formulas,
    inventory,
    layout,
    lifecycle,
    lineage,
    openapi,
    outline,
    reading,
    saving,
    validating,
)
from edgewise_authoring.workflows.deleting import DELETING
from edgewise_platform.background import repeating
from edgewise_platform.database import Database
from edgewise_platform.events import (
    WORKFLOWS_STREAM,
    Outbox,
    Watchers,
    WorkflowChanged,
    connect_redis,
    stream_lag,
)
from edgewise_platform.settings import Settings
from edgewise_platform.telemetry.metrics import sampling
from edgewise_platform.versions import Versions
from edgewise_platform.web.remote import calls_to
from edgewise_platform.web.service import build_app


def create_app(settings: Settings, reasoner: ASGIApp, executor: ASGIApp) -> FastAPI:
    @asynccontextmanager
    async def start(database: Database) -> AsyncIterator[Parts]:
        database.share_between_tenants()
        async with (
            connect_redis(settings) as redis,
            calls_to(reasoner) as reasoner_calls,
            calls_to(executor) as executor_calls,
        ):
            outbox = Outbox(OUTBOX, database, redis, settings.sweep_seconds)
            watchers = Watchers(
                redis, WORKFLOWS_STREAM, lambda event: [WorkflowChanged.model_validate_json(event)]
            )
            async with (
                repeating(relay_outbox=outbox.relay, wake_watchers=watchers.follow),
                sampling(outbox=outbox.depth, stream=partial(stream_lag, redis, WORKFLOWS_STREAM)),
            ):
                yield Parts(settings, database, Versions(), outbox, watchers, reasoner_calls, executor_calls)

    features = (
        saving,
        reading,
        editing,
        mapping,
        validating,
        duplicating,
        formulas,
        inventory,
        layout,
        lineage,
        lifecycle,
        changelog,
        publishing,
        events,
        history,
        branches,
        reviews,
        apis,
        openapi,
    )
    routers = [
        feature.routes for feature in (*features, outline, importing, bulk, exporting, catalog, checks)
    ]
    description = "Workflows, their versions and relations, the catalog, and import."
    return build_app(
        "authoring",
        description,
        settings,
        routers,
        start,
        idempotency_keys=IDEMPOTENCY_KEYS,
        scrubbing=SCRUBBING,
        deleting=DELETING,
    )
