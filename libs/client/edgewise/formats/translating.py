"""From a file, in whichever format, to a canvas."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from pydantic import ValidationError

from edgewise.formats.dmn.markup import is_xml
from edgewise.formats.dmn.translation import DMN, XmlFormat, translate
from edgewise.formats.documents import read_document
from edgewise.formats.format import Format, Translation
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
            raise Invalid.document("invalid_file", error.errors()) from None
        except TooDeep:
            raise too_deep(limits) from None
        return kind, translation

    def _translated(
        self, content: bytes, limits: Limits, options: SheetOptions
    ) -> tuple[Format | SheetFormat, Translation]:
        if is_workbook(content):
            return XLSX, translate_xlsx(content, options)
        try:
            file_format, document = self._recognised(self.read(content))
        except Invalid:
            # Almost any text can be read as CSV, so it is tried last.
            if sheet := read_csv(content):
                return CSV, translate_csv(sheet, options)
            raise
        return file_format, file_format.translate(document, limits)

    def _recognised(self, document: Json) -> tuple[Format, JsonObject]:
        if isinstance(document, list) and len(document) == 1:  # as a tool's command line may export it
            document = document[0]
        for each in self.formats:
            if isinstance(document, dict) and each.recognises(document):
                return each, document
        known = ", ".join([*(each.name for each in self.formats), DMN.name, CSV.name, XLSX.name])
        raise Invalid("unknown_format", f"The file is in no format that Edgewise knows: {known}.")
