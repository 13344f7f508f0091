from http import HTTPStatus

from edgewise import Refused
from edgewise.models.common import FieldError, Problem


def mistake(
    code: str,
    detail: str,
    status: HTTPStatus = HTTPStatus.UNPROCESSABLE_ENTITY,
    *,
    errors: list[FieldError] | None = None,
) -> Refused:
    """A tool's own refusal has the form of the API's, so that callers handle one kind."""
    title = "Unprocessable Content" if status == HTTPStatus.UNPROCESSABLE_ENTITY else status.phrase
    return Refused(Problem(title=title, status=status.value, code=code, detail=detail.strip(), errors=errors))
