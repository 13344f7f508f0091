"""The formats that an import takes."""

from collections.abc import Mapping
from functools import cache

from edgewise.formats.documents import read_document
from edgewise.formats.format import Translation
from edgewise.formats.native import NATIVE
from edgewise.formats.sheets.importing import SheetOptions
from edgewise.formats.translating import AnyFormat, Translator
from edgewise_authoring.pasted.lifting import lifted
from edgewise_core.canvas import Canvas
from edgewise_core.values.limits import Limits


@cache
def _translator() -> Translator:
    """The readers of other tools' files are large, so a start does not load them."""
    from edgewise_authoring.formats.clouisle import CLOUISLE  # noqa: PLC0415
    from edgewise_authoring.formats.clouisle.package import is_archive, read_package  # noqa: PLC0415
    from edgewise_authoring.formats.dify import DIFY  # noqa: PLC0415
    from edgewise_authoring.formats.lda import LDA  # noqa: PLC0415
    from edgewise_authoring.formats.lemon import LEMON  # noqa: PLC0415
    from edgewise_authoring.formats.n8n import N8N  # noqa: PLC0415

    return Translator(
        (DIFY, LDA, CLOUISLE, LEMON, N8N, NATIVE),
        lambda content: read_package(content) if is_archive(content) else read_document(content),
    )


def translate_file(
    content: bytes,
    limits: Limits,
    options: SheetOptions | None = None,
    imported: Mapping[str, Canvas] | None = None,
) -> tuple[AnyFormat, Translation]:
    """`imported` has the workflows that an earlier translation of this file asked for."""
    kind, translation = _translator()(content, limits, options or SheetOptions(), imported or {})
    return kind, lifted(translation)
