"""Later pages are cut from the same ranking as the first, whatever has been saved since."""

from base64 import urlsafe_b64decode, urlsafe_b64encode

from pydantic import BaseModel, NonNegativeInt

from edgewise.models.common import FieldError, Moment, VersionNumber
from edgewise.models.queries import Plan, Question
from edgewise_core.values import canonical
from edgewise_graphrag.index.facts import digest
from edgewise_platform.refusals import Invalid

_NO_PART_OF_THE_RANKING = {"cursor", "top_k", "plan", "planner", "answer", "include_reasoning", "find_paths"}


class Cursor(BaseModel):
    asked_at: Moment
    latest_version: VersionNumber | None = None
    offset: NonNegativeInt = 0
    ranking: str | None = None

    @classmethod
    def read(cls, text: str) -> "Cursor":
        try:
            return cls.model_validate_json(urlsafe_b64decode(f"{text}=="))
        except ValueError:
            raise _not_this_questions() from None

    def check(self, question: Question, plan: Plan, workflow_id: str | None) -> None:
        asked = question.model_dump(mode="json", exclude=_NO_PART_OF_THE_RANKING)
        ranking = digest(
            canonical([workflow_id, asked, plan.model_dump(mode="json", exclude={"read_by"})])
        ).hex()
        if self.ranking not in (None, ranking):
            raise _not_this_questions()
        self.ranking = ranking

    def after(self, count: int) -> str:
        moved = self.model_copy(update={"offset": self.offset + count})
        return urlsafe_b64encode(moved.model_dump_json().encode()).decode().rstrip("=")


def _not_this_questions() -> Invalid:
    detail = "Should be the next_cursor of an earlier page, sent with the same question and filters"
    return Invalid.fields("invalid_request", [FieldError(pointer="/cursor", detail=detail)])
