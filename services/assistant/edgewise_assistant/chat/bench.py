"""The bench of one turn: it keeps a model from changing what it has not seen."""

from http import HTTPStatus
from uuid import UUID

from pydantic import BaseModel

from edgewise import Client
from edgewise.models.assistant import Turn, TurnEdit
from edgewise.models.workflows import Saved, Workflow
from edgewise_assistant.language_models import AUTHOR
from edgewise_assistant.tools.bench import Bench
from edgewise_assistant.tools.consent import Consent
from edgewise_assistant.tools.mistakes import mistake


class TurnBench(Bench):
    def __init__(self, client: Client, chat_id: UUID, turn: Turn, *, allow_runs: bool) -> None:
        reason = f"Turn {turn.number} of the conversation {chat_id}"
        how = "The person can allow them for a message: in the console, or with --allow-runs."
        consent = Consent(runs=allow_runs, publishing=False, how_to_give=how)
        super().__init__(client, {"user_id": AUTHOR, "change_reason": reason}, consent)
        self._edits = turn.edits
        self._seen: dict[str, int] = {}
        self._read: dict[str, int] = {}

    def base_for(self, workflow_id: str, asked: int | None) -> int:  # noqa: ARG002
        """What the model asks for does not count: a conflict's message would tell it the number to claim."""
        if workflow_id not in self._seen:
            detail = f"Read {workflow_id} with get_current_workflow before you change it."
            raise mistake("not_read", detail, HTTPStatus.CONFLICT)
        return self._seen[workflow_id]

    def note(self, reply: BaseModel) -> None:
        match reply:
            case Workflow() if reply.version == reply.latest_version:
                self._read[reply.workflow_id] = reply.version
            case Saved():
                self._seen[reply.workflow_id] = reply.version
                self._read.pop(reply.workflow_id, None)
                if reply.changed:
                    self._record(reply)

    def show_reads(self) -> None:
        """A read counts once the model is given it, and so not for an edit that it asked for beside it."""
        self._seen |= self._read
        self._read.clear()

    def _record(self, saved: Saved) -> None:
        """After a colleague's version a new span begins, so that undoing one never undoes their work."""
        before = saved.version - 1 or None
        for edit in self._edits:
            if (edit.workflow_id, edit.to_version) == (saved.workflow_id, before):
                self._edits.remove(edit)
                before = edit.from_version
                break
        self._edits.append(
            TurnEdit(
                workflow_id=saved.workflow_id,
                from_version=before,
                to_version=saved.version,
                valid=saved.is_valid,
            )
        )
