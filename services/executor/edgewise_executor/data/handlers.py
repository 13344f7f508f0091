from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from functools import partial

from starlette.types import ASGIApp

from edgewise_executor.activities.deployment import deployment_check
from edgewise_executor.activities.notifying import notify_status
from edgewise_executor.activities.reports import archive_results, report
from edgewise_executor.activities.tenants import tenant_activity
from edgewise_executor.code.sandboxes import Sandboxes
from edgewise_executor.data.documents import document_extractor, file_to_url
from edgewise_executor.data.knowledge import knowledge_retrieval
from edgewise_executor.effects.call import TENANT_ACTIVITY, Handlers
from edgewise_executor.parts import Parts
from edgewise_executor.repositories.checkouts import Checkouts
from edgewise_executor.repositories.cloning import clone_repo
from edgewise_executor.repositories.examining import examine
from edgewise_executor.repositories.scratch import Scratch
from edgewise_platform.background import repeating
from edgewise_platform.extraction.extractor import Extractor
from edgewise_platform.web.remote import calls_to


@asynccontextmanager
async def data_handlers(parts: Parts, graphrag: ASGIApp) -> AsyncIterator[Handlers]:
    settings, egress, files = parts.settings, parts.egress, parts.files
    checkouts, scratch = Checkouts(parts.database), Scratch(settings.home / "work")
    async with (
        aclosing(Sandboxes(settings)) as sandboxes,
        calls_to(graphrag) as knowledge,
        repeating(clean_checkouts=checkouts.clean),
    ):
        yield {
            "code": sandboxes.handle,
            "file_to_url": partial(file_to_url, files),
            "document_extractor": partial(document_extractor, files, Extractor(), settings.max_value_bytes),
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
        }
