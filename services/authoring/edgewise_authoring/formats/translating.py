"""The formats that an import takes."""

from collections.abc import Mapping

from edgewise.formats.documents import read_document
from edgewise.formats.format import Translation
from edgewise.formats.native import NATIVE
from edgewise.formats.sheets.importing import SheetOptions
from edgewise.formats.translating import AnyFormat, Translator
from edgewise_authoring.formats.clouisle import CLOUISLE
from edgewise_authoring.formats.clouisle.package import is_archive, read_package
from edgewise_authoring.formats.dify import DIFY
from edgewise_authoring.formats.lda import LDA
from edgewise_authoring.formats.lemon import LEMON
from edgewise_authoring.formats.n8n import N8N
from edgewise_authoring.pasted.lifting import lifted
from edgewise_core.canvas import Canvas
from edgewise_core.values.limits import Limits

FORMATS = (DIFY, LDA, CLOUISLE, LEMON, N8N, NATIVE)
"""Tried in this order."""
_translate = Translator(
    FORMATS, lambda content: read_package(content) if is_archive(content) else read_document(content)
)


def translate_file(
    content: bytes,
    limits: Limits,
    options: SheetOptions | None = None,
    imported: Mapping[str, Canvas] | None = None,
) -> tuple[AnyFormat, Translation]:
    """`imported` has the workflows that an earlier translation of this file asked for."""
    kind, translation = _translate(content, limits, options or SheetOptions(), imported or {})
    return kind, lifted(translation)
