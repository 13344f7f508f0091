"""The files of a folder: one for each workflow, and one for each of the tenant's activities."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from edgewise.folders.yaml_text import heading_of, to_yaml
from edgewise.formats.documents import read_document
from edgewise.intake import assemble, unknown_keys
from edgewise.models.proofs import Checks
from edgewise.numbers import sendable
from edgewise.refusals import Invalid, Refusal
from edgewise_core.analysis.completion import as_authored
from edgewise_core.analysis.graph import Graph
from edgewise_core.canvas import OK, Canvas, CanvasFields
from edgewise_core.language.checking import did_you_mean
from edgewise_core.nodes.models import tool_types
from edgewise_core.nodes.sub_workflow import callees
from edgewise_core.nodes.tenant_activity import ActivityDeclaration, ActivityType
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.codec import write_json
from edgewise_core.values.model import Model, WorkflowId, is_workflow_id
from edgewise_core.values.wire import as_plain

CANVAS, CHECKS, DECLARATION = "canvas", "checks", "declaration"
ACTIVITY, WORKFLOW = "activity", "workflow_id"
"""The keys that say what a file holds."""

_GENERATED_EDGE_ID = re.compile(r"e_[0-9a-f]{8}")
_GENERATED_ID = re.compile(r"wf_[0-9a-f]{8,}")
_ACTIVITIES = "activities"


class Key(NamedTuple):
    kind: str
    name: str

    def __str__(self) -> str:
        return self.name if self.kind == WORKFLOW else f"{self.kind} {self.name}"


@dataclass(frozen=True, slots=True)
class Entry:
    """What a file says, spelt in one way, whether it comes from a file or from a server."""

    key: Key
    parts: JsonObject
    """Each is changed by itself: a canvas and checks, or a declaration."""

    @classmethod
    def of_workflow(cls, workflow_id: str, canvas: Canvas, checks: Checks) -> "Entry":
        parts = {CANVAS: _shortened(canvas), CHECKS: checks.model_dump(exclude_defaults=True)}
        return cls(Key(WORKFLOW, workflow_id), as_plain(sendable(parts)))

    @classmethod
    def of_activity(cls, name: str, declaration: ActivityDeclaration) -> "Entry":
        fields = declaration.model_dump(
            exclude_defaults=True, exclude={"name"} if declaration.name == name else None
        )
        return cls(Key(ACTIVITY, name), {DECLARATION: as_plain(sendable(fields))})

    @property
    def canvas(self) -> Canvas:
        return Canvas.model_validate(self.parts[CANVAS])

    @property
    def needs(self) -> list[Key]:
        """Its sub-workflows, and each node type that may be an activity."""
        if self.key.kind != WORKFLOW:
            return []
        canvas = self.canvas
        types = {name for node in canvas.nodes for name in (node.type, *tool_types(node))}
        return sorted(
            [*(Key(ACTIVITY, name) for name in types), *(Key(WORKFLOW, each) for each in callees(canvas))]
        )

    def as_yaml(self) -> str:
        checks = {CHECKS: self.parts[CHECKS]} if self.parts.get(CHECKS) else {}
        fields = self.parts[CANVAS if self.key.kind == WORKFLOW else DECLARATION]
        return to_yaml({self.key.kind: self.key.name, **fields, **checks})


def _shortened(canvas: Canvas) -> JsonObject:
    """Without what a save fills in again."""
    fields = as_authored(canvas).model_dump(exclude={"schema_version"})
    if fields["contract"]["outcomes"] == [OK]:
        del fields["contract"]["outcomes"]
    for node in fields["nodes"]:
        node.pop("measured", None)
    named = set(_GENERATED_EDGE_ID.findall(write_json([fields["nodes"], fields["contract"]])))
    for edge in fields["edges"]:
        if _GENERATED_EDGE_ID.fullmatch(edge.get("id", "")) and edge["id"] not in named:
            del edge["id"]
    return {name: value for name, value in fields.items() if value or name == "nodes"}


class _BesideTheCanvas(Model):
    workflow_id: WorkflowId
    checks: Checks


class _ActivityFile(ActivityDeclaration):
    activity: ActivityType


def entry_in(document: Json, file: Path) -> Entry | None:
    """None if the document is about something else. Raises Refusal."""
    if not isinstance(document, dict) or document.keys().isdisjoint({WORKFLOW, ACTIVITY, "nodes"}):
        return None
    try:
        if ACTIVITY in document:
            fields = vars(activity := _ActivityFile.model_validate(document))
            declared = ActivityDeclaration(
                **{name: fields[name] for name in ActivityDeclaration.model_fields}
            )
            return Entry.of_activity(activity.activity, declared)
        if WORKFLOW not in document and not is_workflow_id(file.stem):
            raise Invalid("invalid_file", "Its name cannot be an id. Add a line such as `workflow_id: loan`.")
        fields = dict(document)
        beside = _BesideTheCanvas.model_validate(
            {WORKFLOW: fields.pop(WORKFLOW, file.stem), CHECKS: fields.pop(CHECKS, None) or {}}
        )
        sent = CanvasFields.model_validate(fields)
    except ValidationError as error:
        raise Invalid.document("invalid_file", error.errors()) from None
    for unknown in unknown_keys(sent):  # a misspelt `checks` must not pass for none
        hint = did_you_mean(unknown.field or "", [WORKFLOW, CHECKS]) or unknown.remedy
        raise Invalid(
            "invalid_file", f"{unknown.message.removesuffix(', which was not saved.')}. {hint}".strip()
        )
    return Entry.of_workflow(beside.workflow_id, assemble(sent), beside.checks)


class Folder:
    def __init__(self, root: Path, *, is_deep: bool = True) -> None:
        self.root = root
        self.entries: dict[Key, Entry] = {}
        self.files: dict[Key, Path] = {}
        self.faults: dict[Path, str] = {}
        """Why each of the files that cannot be used cannot."""
        for file in self._candidates(is_deep=is_deep):
            try:
                entry = (
                    entry_in(read_document(content), file) if (content := file.read_bytes()).strip() else None
                )
            except (Refusal, OSError) as error:
                self.faults[file] = str(error)
                continue
            if entry and entry.key in self.files:
                self.faults[file] = (
                    f"It holds {entry.key}, as {self.files[entry.key].name} does. Give one another id."
                )
            elif entry:
                self.entries[entry.key], self.files[entry.key] = entry, file

    def _candidates(self, *, is_deep: bool) -> Iterator[Path]:
        found = (
            self.root.rglob("*") if is_deep else (*self.root.glob("*"), *self.root.glob(f"{_ACTIVITIES}/*"))
        )
        for file in sorted(found):
            is_hidden = any(part.startswith(".") for part in file.relative_to(self.root).parts)
            if file.suffix.lower() in (".yaml", ".yml") and file.is_file() and not is_hidden:
                yield file

    def with_needs(self, keys: Iterable[Key]) -> list[Key]:
        """These and what they need of the folder, each after what it needs."""
        links: dict[Key, list[Key]] = {}
        pending = list(keys)
        while pending:
            if (key := pending.pop()) not in links:
                links[key] = [each for each in self.entries[key].needs if each in self.entries]
                pending += links[key]
        named = {str(key): key for key in sorted(links)}
        graph = Graph(named, [(str(needed), str(key)) for key in links for needed in links[key]])
        return [named[name] for name in graph.order]

    def text_of(self, key: Key) -> str:
        if key not in self.files:
            return ""
        content = self.files[key].read_bytes()
        return content.decode(json.detect_encoding(content)).replace("\r\n", "\n")

    def write(self, entry: Entry) -> None:
        text = heading_of(self.text_of(entry.key)) + entry.as_yaml()
        self.files[entry.key] = file = self.files.get(entry.key) or self._new_file(entry)
        write_whole(file, text)
        self.entries[entry.key] = entry

    def _new_file(self, entry: Entry) -> Path:
        kind, stem = entry.key
        if kind == WORKFLOW and _GENERATED_ID.fullmatch(stem):
            stem = "-".join(re.findall(r"\w+", entry.parts[CANVAS].get("name", "").lower()))[:50] or stem
        folder = self.root if kind == WORKFLOW else self.root / _ACTIVITIES
        taken = {file.stem.casefold() for file in folder.glob("*")}  # as some file systems ignore case
        name, number = stem, 1
        while name.casefold() in taken:
            name = f"{stem}-{(number := number + 1)}"
        return folder / f"{name}.yaml"


def write_whole(file: Path, text: str) -> None:
    """An interruption leaves the file as it was."""
    file.parent.mkdir(parents=True, exist_ok=True)
    (draft := file.with_name(f".{file.name}.new")).write_bytes(text.encode())
    draft.replace(file)
