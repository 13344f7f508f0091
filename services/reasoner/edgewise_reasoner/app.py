from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import partial

from fastapi import FastAPI
from starlette.types import ASGIApp

from edgewise_platform.background import repeating
from edgewise_platform.database import Database
from edgewise_platform.dry_runs import code_runner
from edgewise_platform.settings import Settings
from edgewise_platform.versions import Versions
from edgewise_platform.web.remote import calls_to
from edgewise_platform.web.service import build_app
from edgewise_reasoner.advice.adviser import Adviser
from edgewise_reasoner.habits import Peers
from edgewise_reasoner.learning import routes as learning
from edgewise_reasoner.learning.deleting import DELETING
from edgewise_reasoner.learning.learner import Learner
from edgewise_reasoner.learning.models import Models
from edgewise_reasoner.learning.scrubbing import SCRUBBING
from edgewise_reasoner.next_steps import routes as next_steps
from edgewise_reasoner.parts import Parts
from edgewise_reasoner.proofs import routes as proofs
from edgewise_reasoner.review import routes as review
from edgewise_reasoner.suggestions import routes as suggestions


def create_app(settings: Settings, executor: ASGIApp) -> FastAPI:
    @asynccontextmanager
    async def start(database: Database) -> AsyncIterator[Parts]:
        async with AsyncExitStack() as stack:
            if adviser := Adviser.if_configured(settings):
                stack.push_async_callback(adviser.aclose)
            learner = await stack.enter_async_context(aclosing(Learner(database, settings.sweep_seconds)))
            await stack.enter_async_context(repeating(learn=learner.sweep))
            trials = await stack.enter_async_context(calls_to(executor))
            runner = partial(code_runner, trials, internal_secret=settings.needed("internal_secret"))
            yield Parts(
                database, Versions(), settings, Models(database), learner, adviser, runner, Peers(database)
            )

    return build_app(
        "reasoner",
        "Edge suggestions and proofs.",
        settings,
        [suggestions.routes, learning.routes, review.routes, next_steps.routes, proofs.routes],
        start,
        scrubbing=SCRUBBING,
        deleting=DELETING,
    )
