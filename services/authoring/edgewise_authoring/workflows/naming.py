from edgewise.models.common import FieldError
from edgewise_core.values.model import trimmed
from edgewise_platform.refusals import Invalid


def trimmed_at(pointer: str, name: str) -> str:
    """For a new name in a body whose model must also read the names that are already stored."""
    try:
        return trimmed(name)
    except ValueError as error:
        raise Invalid.fields("invalid_request", [FieldError(pointer=pointer, detail=str(error))]) from None
