"""From files to a bundle, as if they had been imported and the first exported."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from edgewise.formats.format import Format, Translation
from edgewise.formats.native import NATIVE, is_bundle
from edgewise.formats.sheets.importing import SheetOptions
from edgewise.formats.translating import Translator
from edgewise.models.bundles import Bundle, BundledWorkflow
from edgewise.models.common import Pins
from edgewise.models.workflows import Loss
from edgewise.refusals import Invalid, Refusal
from edgewise_core.analysis.completion import complete
from edgewise_core.analysis.graph import Graph
from edgewise_core.canvas import Canvas
from edgewise_core.language.scope import REVISION
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.nodes.sub_workflow import callees
from edgewise_core.values import JsonObject
from edgewise_core.values.limits import Limits


@dataclass(frozen=True, slots=True, kw_only=True)
class _Bundled(Translation):
    bundle: Bundle


def _bundled(document: JsonObject, _limits: Limits) -> Translation:
    bundle = Bundle.model_validate(document)
    return _Bundled(bundle.canvas, bundle.workflow_id, bundle=bundle)


_translate = Translator((Format("bundle", is_bundle, _bundled), NATIVE))


def read_bundle(
    file: Path, others: Sequence[Path] = (), options: SheetOptions | None = None, limits: Limits | None = None
) -> tuple[Bundle, list[Loss]]:
    """`others` are the files of its sub-workflows, or of the DMN models that it imports.

    Raises Refusal, or OSError. A bundle keeps its own limits, unless others are given.
    """
    files = _Files(options or SheetOptions(), limits or Limits())
    first = files.read(file, {})
    if isinstance(first, _Bundled):
        if others:
            raise Invalid("invalid_request", "A bundle has its own sub-workflows, so it takes no other file.")
        return first.bundle.model_copy(update={"limits": limits or first.bundle.limits}), []
    workflow_id = _name_of(file, first)
    found = {workflow_id: (file, first)}
    for other in (other for other in others if not other.samefile(file)):
        translation = files.read(other, {})
        if (name := _name_of(other, translation)) in found and not other.samefile(found[name][0]):
            raise Invalid("invalid_request", f"Both {found[name][0]} and {other} hold the workflow {name!r}.")
        found[name] = other, translation

    links = [
        (needed, name)
        for name, (_, each) in found.items()
        for needed in (*callees(each.canvas), *each.imports)
        if needed in found
    ]
    canvases = {name: each.canvas for name, (_, each) in found.items()}
    losses = {}
    for name in Graph(found, links).order:
        path, translation = found[name]
        if imported := {each: canvases[each] for each in translation.imports if each in found}:
            translation = files.read(path, imported)
        canvases[name], losses[name] = (
            complete(translation.canvas, Catalog(canvases), None),
            translation.losses,
        )
    canvas = canvases.pop(workflow_id)
    bundle = Bundle(
        revision=REVISION,
        workflow_id=workflow_id,
        version=1,
        canvas=canvas,
        pins=Pins(workflows=dict.fromkeys(canvases, 1)),
        workflows=[
            BundledWorkflow(workflow_id=name, version=1, canvas=each) for name, each in canvases.items()
        ],
        limits=files.limits,
    )
    return bundle, losses[workflow_id]


def _name_of(file: Path, translation: Translation) -> str:
    return translation.origin_id or file.stem


@dataclass(frozen=True, slots=True)
class _Files:
    options: SheetOptions
    limits: Limits

    def read(self, file: Path, imported: dict[str, Canvas]) -> Translation:
        try:
            return _translate(file.read_bytes(), self.limits, self.options, imported)[1]
        except Refusal as refusal:
            raise Invalid(refusal.code, f"{file.name}: {refusal.detail}", **refusal.members) from None
