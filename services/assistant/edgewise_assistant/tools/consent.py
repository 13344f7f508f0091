"""What a model may do beyond reading and editing. Only the person can allow it, and never by a prompt."""

from dataclasses import dataclass
from http import HTTPStatus

from edgewise_assistant.tools.mistakes import mistake


@dataclass(frozen=True, slots=True)
class Consent:
    runs: bool = True
    """Real ones, which call other systems and ask people."""
    publishing: bool = True
    how_to_give: str = ""

    def refuse_runs(self) -> None:
        if not self.runs:
            detail = f"Real runs are not allowed here, but a dry run is. {self.how_to_give}"
            raise mistake("not_allowed", detail, HTTPStatus.FORBIDDEN)

    def refuse_publishing(self) -> None:
        if not self.publishing:
            raise mistake(
                "not_allowed", f"Publishing is not allowed here. {self.how_to_give}", HTTPStatus.FORBIDDEN
            )


ASKED_DIRECTLY = Consent()
"""A program that calls a tool has asked for what the tool does."""
