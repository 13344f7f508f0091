"""From a file, in whichever format, to a canvas."""

from collections.abc import Mapping

from pydantic import ValidationError

from edgewise.formats.dmn.markup import is_xml
from edgewise.formats.dmn.translation import DMN, XmlFormat, translate
from edgewise.formats.documents import read_document
from edgewise.formats.format import Format, Translation
from edgewise.formats.native import NATIVE
from edgewise.formats.sheets.delimited import read_csv
from edgewise.formats.sheets.importing import (
    CSV,
    XLSX,
    SheetFormat,
    SheetOptions,
    translate_csv,
    translate_xlsx,
)
from edgewise.formats.sheets.workbook import is_workbook
from edgewise_authoring.formats.clouisle import CLOUISLE
from edgewise_authoring.formats.clouisle.package import is_archive, read_package
from edgewise_authoring.formats.dify import DIFY
from edgewise_authoring.formats.lda import LDA
from edgewise_authoring.formats.lemon import LEMON
from edgewise_authoring.formats.n8n import N8N
from edgewise_authoring.pasted.lifting import lifted
from edgewise_core.canvas import Canvas
from edgewise_core.values import Json, JsonObject, TooDeep, check_shape
from edgewise_core.values.limits import Limits
from edgewise_platform.refusals import Invalid, too_deep

FORMATS = (DIFY, LDA, CLOUISLE, LEMON, N8N, NATIVE)
"""Tried in this order."""


def translate_file(
    content: bytes,
    limits: Limits,
    options: SheetOptions | None = None,
    imported: Mapping[str, Canvas] | None = None,
) -> tuple[Format | SheetFormat | XmlFormat, Translation]:
    """`imported` has the workflows that an earlier translation of this file asked for."""
    try:
        kind, translation = (
            (DMN, translate(content, limits, imported or {}))
            if is_xml(content)
            else _translated(content, limits, options or SheetOptions())
        )
        for canvas in (translation.canvas, *(past.canvas for past in translation.history if past.canvas)):
            check_shape(canvas.model_dump(), limits.max_nesting)
        return kind, lifted(translation)
    except ValidationError as error:
        raise Invalid.document("invalid_file", error.errors()) from None
    except TooDeep:
        raise too_deep(limits) from None


def _translated(
    content: bytes, limits: Limits, options: SheetOptions
) -> tuple[Format | SheetFormat, Translation]:
    if is_archive(content) and is_workbook(content):
        return XLSX, translate_xlsx(content, options)
    try:
        file_format, document = _recognised(
            read_package(content) if is_archive(content) else read_document(content)
        )
    except Invalid:
        # Almost any text can be read as CSV, so it is tried last.
        if sheet := read_csv(content):
            return CSV, translate_csv(sheet, options)
        raise
    return file_format, file_format.translate(document, limits)


def _recognised(document: Json) -> tuple[Format, JsonObject]:
    if isinstance(document, list) and len(document) == 1:  # as a tool's command line may export it
        document = document[0]
    for each in FORMATS:
        if isinstance(document, dict) and each.recognises(document):
            return each, document
    known = ", ".join(each.name for each in (*FORMATS, DMN, CSV, XLSX))
    raise Invalid("unknown_format", f"The file is in no format that Edgewise knows: {known}.")
