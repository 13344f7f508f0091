"""From a file, in whichever format, to a canvas."""

from pydantic import ValidationError

from edgewise_authoring.formats.clouisle import CLOUISLE
from edgewise_authoring.formats.clouisle.package import is_archive, read_package
from edgewise_authoring.formats.dify import DIFY
from edgewise_authoring.formats.documents import read_document
from edgewise_authoring.formats.format import Format, Translation
from edgewise_authoring.formats.lda import LDA
from edgewise_authoring.formats.lemon import LEMON
from edgewise_authoring.formats.n8n import N8N
from edgewise_authoring.formats.native import NATIVE
from edgewise_authoring.pasted.lifting import lifted
from edgewise_core.values import TooDeep, check_shape
from edgewise_core.values.limits import Limits
from edgewise_platform.refusals import Invalid
from edgewise_platform.web.routing import too_deep

FORMATS = (DIFY, LDA, CLOUISLE, LEMON, N8N, NATIVE)
"""Tried in this order."""


def translate_file(content: bytes, limits: Limits) -> tuple[Format, Translation]:
    document = read_package(content) if is_archive(content) else read_document(content)
    if isinstance(document, list) and len(document) == 1:  # as a tool's command line may export it
        document = document[0]
    file_format = next((f for f in FORMATS if isinstance(document, dict) and f.recognises(document)), None)
    if file_format is None:
        known = ", ".join(each.name for each in FORMATS)
        raise Invalid("unknown_format", f"The file is in no format that Edgewise knows: {known}.")
    try:
        translation = file_format.translate(document, limits)
        for canvas in (translation.canvas, *(past.canvas for past in translation.history if past.canvas)):
            check_shape(canvas.model_dump(), limits.max_nesting)
        translation = lifted(translation)
    except ValidationError as error:
        raise Invalid.document("invalid_file", error.errors()) from None
    except TooDeep:
        raise too_deep(limits) from None
    return file_format, translation
