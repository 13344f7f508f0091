"""From a file, in whichever format, to a canvas."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import TypeAlias
from zipfile import is_zipfile

from pydantic import ValidationError

from edgewise.formats.dmn.markup import is_xml
from edgewise.formats.dmn.translation import DMN, XmlFormat, translate
from edgewise.formats.documents import CUT_OFF, read_document
from edgewise.formats.format import Format, Translation
from edgewise.formats.native import NATIVE
from edgewise.formats.sheets.delimited import read_csv
from edgewise.formats.sheets.importing import (
    CSV,
    XLSX,
    SheetFormat,
    SheetOptions,
    is_workbook,
    translate_csv,
    translate_xlsx,
)
from edgewise.refusals import Invalid, too_deep
from edgewise_core.canvas import Canvas
from edgewise_core.values import Json, JsonObject, TooDeep, check_shape
from edgewise_core.values.limits import Limits

AnyFormat: TypeAlias = Format | SheetFormat | XmlFormat

_MAY_BE_CUT_OFF = "The file seems to be cut off. If it is whole, end it with a line break."
_STARTS_AS_YAML = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:#|---|\w+:)")


def _ends_mid_line(content: bytes) -> bool:
    """Of YAML, which has no mark for its end."""
    return bool(_STARTS_AS_YAML.match(content)) and not content.endswith((b"\n", b"\r"))


def _stops_before_edges(canvas: JsonObject) -> bool:
    nodes = canvas["nodes"] if list(canvas)[-1] == "nodes" and "edges" not in canvas else None
    return isinstance(nodes, list) and len(nodes) > 1


@dataclass(frozen=True, slots=True)
class Translator:
    formats: Sequence[Format]
    """Of JSON and YAML documents, tried in this order. DMN and spreadsheets are always known."""
    read: Callable[[bytes], Json] = read_document

    def __call__(
        self, content: bytes, limits: Limits, options: SheetOptions, imported: Mapping[str, Canvas]
    ) -> tuple[AnyFormat, Translation]:
        """`imported` has the workflows that an earlier translation of this file asked for."""
        try:
            kind, translation = (
                (DMN, translate(content, limits, imported))
                if is_xml(content)
                else self._translated(content, limits, options)
            )
            for canvas in (translation.canvas, *(past.canvas for past in translation.history if past.canvas)):
                check_shape(canvas.model_dump(), limits.max_nesting)
        except ValidationError as error:
            refusal = Invalid.document("invalid_file", error.errors())
            refusal.detail += f" {_MAY_BE_CUT_OFF}" * _ends_mid_line(content)
            raise refusal from None
        except TooDeep:
            raise too_deep(limits) from None
        return kind, translation

    def _translated(
        self, content: bytes, limits: Limits, options: SheetOptions
    ) -> tuple[Format | SheetFormat, Translation]:
        if content.startswith(b"PK\x03\x04") and not is_zipfile(
            BytesIO(content)
        ):  # its directory is at the end
            raise Invalid("broken_file", f"The workbook or ZIP archive cannot be read: {CUT_OFF}.")
        if is_workbook(content):
            return XLSX, translate_xlsx(content, options)
        try:
            file_format, document = self._recognised(self.read(content))
        except Invalid as refusal:
            # Almost any text can be read as CSV, so it is tried last.
            if sheet := read_csv(content):
                return CSV, translate_csv(sheet, options)
            if refusal.code == "unknown_format" and _ends_mid_line(content):
                refusal.detail += f" {_MAY_BE_CUT_OFF}"
            raise
        if file_format is NATIVE and _ends_mid_line(content) and _stops_before_edges(document):
            raise Invalid("broken_file", f"The canvas has no edges. {_MAY_BE_CUT_OFF}")
        return file_format, file_format.translate(document, limits)

    def _recognised(self, document: Json) -> tuple[Format, JsonObject]:
        if isinstance(document, list) and len(document) == 1:  # as a tool's command line may export it
            document = document[0]
        for each in self.formats:
            if isinstance(document, dict) and each.recognises(document):
                return each, document
        known = ", ".join([*(each.name for each in self.formats), DMN.name, CSV.name, XLSX.name])
        raise Invalid("unknown_format", f"The file is in no format that Edgewise knows: {known}.")
