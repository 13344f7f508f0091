"""Checks files with no server, by the very code that guards publishing."""

import time
from collections.abc import Iterator, Sequence
from contextlib import aclosing, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from edgewise.embedded.bundles import catalog_of
from edgewise.embedded.reading import read_bundle
from edgewise.folders.files import CHECKS, DECLARATION, WORKFLOW, Entry, Folder, entry_in
from edgewise.folders.lock import LOCK
from edgewise.formats.documents import read_document
from edgewise.intake import refuse_oversized
from edgewise.models.proofs import CheckReport, Checks, Proof, ProofRequest
from edgewise.refusals import Refusal
from edgewise_authoring.checks.cases import try_cases
from edgewise_authoring.checks.judging import shortfalls
from edgewise_authoring.pasted.refusing import check_credentials
from edgewise_core.analysis.completion import complete
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.validation.callees import validate_with_callees
from edgewise_core.canvas import Canvas
from edgewise_core.canvas.diagnostics import Place, errors_in
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.nodes.data.code import Code
from edgewise_core.nodes.declaration import Finished, NodeType
from edgewise_core.nodes.tenant_activity import ActivityDeclaration
from edgewise_core.running.program import VersionRef, compile_program
from edgewise_core.running.results import Effect, Failed
from edgewise_core.values import NodeFailure
from edgewise_core.values.limits import Limits
from edgewise_executor.effects.code.sandboxes import Sandboxes
from edgewise_platform.settings import Settings
from edgewise_reasoner.proofs.job import Job, Source
from edgewise_reasoner.proofs.solving import solve

_AROUND_A_CANVAS = frozenset({"bundle_version", "canvas", "history"})
_SECONDS_TO_EXPLORE = 10


class Checked(NamedTuple):
    file: Path
    report: CheckReport | None = None
    proof: Proof | None = None
    fault: str | None = None
    """Why the file cannot be read."""


async def check_files(paths: Sequence[Path], settings: Settings) -> list[Checked]:
    limits, checked = settings.limits_alone(), []
    async with aclosing(Sandboxes(settings)) as sandboxes:
        for file, found in _subjects(paths, limits):
            if isinstance(found, str):
                checked.append(Checked(file, fault=found))
            else:
                checked.append(Checked(file, *await _judge(*found, sandboxes, limits)))
    return checked


def _subjects(paths: Sequence[Path], limits: Limits) -> Iterator[tuple[Path, tuple[Source, Checks] | str]]:
    folder_at = cache(Folder)
    for path in dict.fromkeys(paths):
        start = (path if path.is_dir() else path.parent).absolute()
        root = next((each for each in (start, *start.parents) if (each / LOCK).exists()), None)
        around = folder_at(root or start, is_deep=bool(root) or path.is_dir())
        files = [path]
        if path.is_dir():
            inside = Folder(path)
            yield from inside.faults.items()
            files = [file for key, file in inside.files.items() if key.kind == WORKFLOW]
        for file in files:
            try:
                if subject := _subject(file, around, limits):
                    yield file, subject
            except (Refusal, OSError) as error:
                yield file, str(error)


def _subject(file: Path, folder: Folder, limits: Limits) -> tuple[Source, Checks] | None:
    """None for the file of an activity, which has only to be readable."""
    document = None
    with nullcontext() if file.suffix.lower() in (".yaml", ".yml") else suppress(Refusal):
        document = read_document(file.read_bytes())
    is_ours = isinstance(document, dict) and _AROUND_A_CANVAS.isdisjoint(document)
    if entry := is_ours and entry_in(document, file):
        return _in_folder(entry, folder, limits) if entry.key.kind == WORKFLOW else None
    bundle, _ = read_bundle(file)
    return Source(
        VersionRef(bundle.workflow_id, bundle.version), bundle.canvas, catalog_of(bundle)
    ), bundle.checks


def _in_folder(entry: Entry, folder: Folder, limits: Limits) -> tuple[Source, Checks]:
    """As a push would save it, and what it needs before it."""
    canvases: dict[str, Canvas] = {}
    types: dict[str, NodeType] = {}
    needed = folder.with_needs(key for key in entry.needs if key in folder.entries)
    for each in (*(folder.entries[key] for key in needed), entry):
        if each.key.kind == WORKFLOW:
            refuse_oversized(vars(canvas := each.canvas), limits)
            canvases[each.key.name] = complete(canvas, Catalog(dict(canvases), dict(types)))
        else:
            types[each.key.name] = ActivityDeclaration(**each.parts[DECLARATION]).as_type(each.key.name)
    name, catalog = entry.key.name, Catalog(canvases, types, dict.fromkeys(canvases, 1))
    return Source(VersionRef(name, 1), canvases[name], catalog), Checks.model_validate(entry.parts[CHECKS])


async def _judge(
    source: Source, checks: Checks, sandboxes: Sandboxes, limits: Limits
) -> tuple[CheckReport, Proof | None]:
    async def run_code(code: Effect) -> Finished | Failed:
        assert isinstance(code.node.config, Code)  # noqa: S101 - a dry run makes up every other result
        try:
            return Finished(await sandboxes.run(code.node.config, code.inputs, []))
        except NodeFailure as failure:
            return Failed(failure.code, failure.message)

    diagnostics = validate_with_callees(Flow(source.canvas, source.catalog), limits)
    try:
        check_credentials(source.canvas.model_dump(), None)
    except Refusal as refusal:  # a push would be refused
        diagnostics.append(Place().error(refusal.code, refusal.detail, ""))
    report = CheckReport(**source.ref._asdict(), passed=False, diagnostics=diagnostics, rules=[], cases=[])
    if errors_in(diagnostics):
        return report, None
    report.cases = await try_cases(checks.cases, compile_program(*source, None), limits, run_code)
    # The rules come first, and have the time that they have at the gate.
    request = ProofRequest(rules=checks.rules)
    seconds = request.seconds * bool(checks.rules) + _SECONDS_TO_EXPLORE
    proof = await solve(Job(request, [source], limits, time.monotonic() + seconds), nullcontext())
    report.rules = proof.rules
    report.passed = not shortfalls(report)
    return report, proof
