"""From a bundle to the program that the server would run."""

from dataclasses import replace

from edgewise.models.bundles import Bundle
from edgewise.models.common import Pins
from edgewise.refusals import Invalid
from edgewise_core.language.scope import REVISION
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.running.program import InvalidCanvas, Program, VersionRef, compile_program


def catalog_of(bundle: Bundle) -> Catalog:
    canvases = {(each.workflow_id, each.version): each.canvas for each in bundle.workflows}
    types = {(each.type, each.version): each.declaration.as_type(each.type) for each in bundle.activities}

    def pinned(pins: Pins) -> Catalog:
        return Catalog(
            {name: canvases[name, version] for name, version in pins.workflows.items()},
            {name: types[name, version] for name, version in pins.activities.items()},
            pins.workflows,
            {name: pinned(own) for name, own in pins.within.items()},
        )

    try:
        catalog = pinned(bundle.pins)
    except KeyError as error:
        name, version = error.args[0]
        raise Invalid(
            "invalid_file", f"The bundle lacks version {version} of {name}, which it pins."
        ) from None
    # The canvas itself is listed too, so that a call back to it shows as recursion.
    return replace(catalog, workflows={**catalog.workflows, bundle.workflow_id: bundle.canvas})


def program_of(bundle: Bundle) -> Program:
    """Refuses a version that is invalid, or that calls one that is."""
    if bundle.revision > REVISION:
        raise Invalid(
            "newer_bundle", "A later release of Edgewise made this bundle. Upgrade to that release."
        )
    ref = VersionRef(bundle.workflow_id, bundle.version)
    try:
        return compile_program(
            ref, bundle.canvas, catalog_of(bundle), bundle.limits, was_published=bundle.was_published
        )
    except InvalidCanvas as invalid:
        raise Invalid("invalid_workflow", str(invalid), diagnostics=invalid.errors, **ref._asdict()) from None
