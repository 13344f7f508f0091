"""Which handler serves which node type."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from functools import partial

from starlette.types import ASGIApp

from edgewise_executor.effects.activities.deployment import deployment_check
from edgewise_executor.effects.activities.notifying import notify_status
from edgewise_executor.effects.activities.reports import archive_results, report
from edgewise_executor.effects.activities.tenants import tenant_activity
from edgewise_executor.effects.apis.calling import Operations
from edgewise_executor.effects.call import API_OPERATION, TENANT_ACTIVITY, Handler, Handlers
from edgewise_executor.effects.code.sandboxes import Sandboxes
from edgewise_executor.effects.documents.documents import document_extractor, file_to_url
from edgewise_executor.effects.documents.knowledge import knowledge_retrieval
from edgewise_executor.effects.everyday import clock, web_page
from edgewise_executor.effects.http_request import http_request
from edgewise_executor.effects.models import choosing, media, transforming, writing
from edgewise_executor.effects.models.access import Models
from edgewise_executor.effects.models.pictures import Pictures
from edgewise_executor.effects.performing import handler_for
from edgewise_executor.effects.repositories.checkouts import Checkouts
from edgewise_executor.effects.repositories.cloning import clone_repo
from edgewise_executor.effects.repositories.examining import examine
from edgewise_executor.effects.repositories.scratch import Scratch
from edgewise_executor.effects.tools.agent import agent
from edgewise_executor.effects.tools.toolbox import Toolbox, tool
from edgewise_executor.store.files.store import Files
from edgewise_platform.background import repeating
from edgewise_platform.cipher import Cipher
from edgewise_platform.database import Database
from edgewise_platform.egress.http import Egress
from edgewise_platform.extraction.extractor import Extractor
from edgewise_platform.settings import Settings
from edgewise_platform.web.remote import calls_to


@asynccontextmanager
async def open_handlers(
    settings: Settings, database: Database, cipher: Cipher, egress: Egress, files: Files, graphrag: ASGIApp
) -> AsyncIterator[Handlers]:
    handlers: dict[str, Handler] = {}
    pictures, toolbox = Pictures(files, egress), Toolbox(partial(handler_for, handlers), egress.rule, files)
    checkouts, scratch = Checkouts(database), Scratch(settings.home / "work")
    extractor = Extractor()
    async with (
        aclosing(Sandboxes(settings)) as sandboxes,
        aclosing(Models(settings, database, cipher, egress.rule)) as models,
        calls_to(graphrag) as knowledge,
        repeating(clean_checkouts=checkouts.clean),
    ):
        handlers |= {
            "http_request": partial(http_request, egress, files, settings),
            "web_page": partial(web_page, egress, extractor, settings),
            "clock": clock,
            "llm": partial(writing.llm, models, pictures),
            "llm-inference": partial(writing.llm_inference, models),
            "llm-transformer": partial(transforming.llm_transformer, models),
            "parameter_extractor": partial(writing.extract, models, pictures),
            "question_classifier": partial(choosing.classify, models, pictures),
            "decision": partial(choosing.decide, models),
            "media_generation": partial(media.generate, models, pictures, files),
            "agent": partial(agent, models, pictures, toolbox),
            "tool": partial(tool, toolbox),
            "code": sandboxes.handle,
            "file_to_url": partial(file_to_url, files),
            "document_extractor": partial(document_extractor, files, extractor, settings.max_value_bytes),
            "knowledge_retrieval": partial(
                knowledge_retrieval, knowledge, settings.needed("internal_secret")
            ),
            "clone-repo": partial(clone_repo, checkouts, scratch, egress.rule, settings.max_repository_bytes),
            "analyze-code": partial(examine, checkouts, scratch, settings),
            "security-scan": partial(examine, checkouts, scratch, settings),
            "report": partial(report, files),
            "archive-results": partial(archive_results, files),
            "deployment-check": partial(deployment_check, egress),
            "notify-status": partial(notify_status, egress),
            TENANT_ACTIVITY: partial(tenant_activity, egress),
            API_OPERATION: Operations(egress, files, settings).handle,
        }
        yield handlers
