"""The tools that read a picture of a flowchart."""

from uuid import UUID

from pydantic import Field

from edgewise.models.assistant import Draft, FileId
from edgewise.models.common import Body, Prose, VersionNumber
from edgewise.models.workflows import Saved
from edgewise_assistant.tools.bench import Bench
from edgewise_assistant.tools.mistakes import mistake
from edgewise_assistant.tools.tool import Tool
from edgewise_core.values.model import WorkflowId


class OnDraft(Body):
    session_id: UUID | None = Field(default=None, strict=False)
    """A draft's id. By default, your latest."""


class Analysis(OnDraft):
    file_id: FileId | None = None
    """An uploaded picture or PDF, to start a new draft from."""
    feedback: Prose | None = None


class Acceptance(OnDraft):
    workflow_id: WorkflowId | None = None
    """Replace this workflow's canvas, instead of making a new one."""
    base_version: VersionNumber | None = None


async def _draft_id(bench: Bench, given: OnDraft) -> UUID:
    if given.session_id:
        return given.session_id
    async for draft in bench.client.list_drafts():
        return draft.id
    detail = "You have no draft. Upload a picture with POST /files, and give analyze_workflow its file_id."
    raise mistake("draft_not_found", detail)


async def analyze_workflow(bench: Bench, given: Analysis) -> Draft:
    """Reads a picture of a flowchart as a draft with doubts, or revises one by feedback. Saves nothing."""
    if given.file_id and not given.session_id:
        draft = await bench.client.create_draft(given.file_id, notes=given.feedback)
    elif given.feedback:
        draft = await bench.client.refine_draft(await _draft_id(bench, given), given.feedback)
    else:
        return await bench.client.get_draft(await _draft_id(bench, given))
    bench.unseen_drafts.add(draft.id)
    return draft


async def publish_latest_analysis(bench: Bench, given: Acceptance) -> Saved:
    """Saves a draft as a workflow, once the person has accepted it. It does not go live."""
    base = bench.base_for(given.workflow_id, given.base_version) if given.workflow_id else None
    draft_id = await _draft_id(bench, given)
    if draft_id in bench.unseen_drafts:
        detail = "The person has not seen this draft. Describe it and its doubts, and ask if they accept it."
        raise mistake("not_accepted", detail)
    return await bench.client.accept_draft(draft_id, workflow_id=given.workflow_id, base_version=base)


TOOLS = [Tool(analyze_workflow), Tool(publish_latest_analysis)]
