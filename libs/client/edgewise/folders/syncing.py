"""Pull and push. Each overwrites only what the other side is known to have seen."""

import re
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from edgewise.errors import EdgewiseError, Refused
from edgewise.folders.commits import committed, current_commit
from edgewise.folders.files import ACTIVITY, CANVAS, CHECKS, DECLARATION, WORKFLOW, Entry, Folder, Key
from edgewise.folders.lock import Lock, digest
from edgewise.folders.yaml_text import has_inner_comments
from edgewise.models.catalog import CatalogEntry
from edgewise.models.folders import Synced
from edgewise.models.proofs import Checks
from edgewise.models.workflows import Workflow
from edgewise.numbers import sendable
from edgewise_core.analysis.completion import complete
from edgewise_core.canvas import Canvas
from edgewise_core.canvas.diagnostics import errors_in
from edgewise_core.changes.merging.canvases import Conflicting, merge
from edgewise_core.changes.merging.values import ResolutionError
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.nodes.tenant_activity import ActivityDeclaration
from edgewise_core.values import JsonObject
from edgewise_core.values.wire import as_plain

if TYPE_CHECKING:
    from edgewise.client import Client

_PUSHED = re.compile(r"Pushed from (?:commit ([0-9a-f]{40,64})|a folder)")
_IN_STEP = ("created", "updated", "unchanged")
_MOST_VERSIONS_BACK = 50
_BOTH_CHANGED = "The file and the server differ, and neither is known to have the other's changes."


@dataclass(frozen=True, slots=True)
class _Remote:
    entry: Entry
    version: int
    workflow: Workflow | None = None
    checks_version: int = 0

    def version_of(self, part: str) -> int | None:
        return None if part == CHECKS else self.version

    @property
    def last_change(self) -> str:
        by = f", by {self.workflow.version_info.created_by}" if self.workflow else ""
        return f"It is at version {self.version}{by}."


def _push_mark(workflow: Workflow | None) -> re.Match[str] | None:
    return _PUSHED.match(workflow.version_info.change_reason or "") if workflow else None


def _activity(found: CatalogEntry) -> _Remote:
    declared = ActivityDeclaration(
        **{name: getattr(found, name) for name in ActivityDeclaration.model_fields}
    )
    return _Remote(Entry.of_activity(found.type, declared), found.version or 0)


@dataclass(frozen=True, slots=True)
class Sync:
    client: "Client"
    folder: Folder
    lock: Lock
    activities: dict[str, CatalogEntry]
    force: bool

    async def pull(self, only: Sequence[str]) -> list[Synced]:
        pending = [Key(WORKFLOW, name) for name in only]
        if not only:
            pending += [Key(WORKFLOW, each.workflow_id) async for each in self.client.list_workflows()][::-1]
            # Of an API's operations, only those that the workflows need.
            own = (Key(ACTIVITY, name) for name, each in self.activities.items() if not each.is_abridged)
            pending += [*own, *self.folder.entries]
        done: dict[Key, Synced | None] = {}
        for key in pending:
            if key in done:
                continue
            if remote := await self._remote(key):
                done[key] = await self._pull_one(remote)
                pending += remote.entry.needs
            elif key in self.folder.entries:
                done[key] = self._told(key, "ahead", "The server does not have it. Push it.")
            else:
                is_asked_for = key.kind == WORKFLOW and key.name in only
                done[key] = self._told(key, "refused", "There is no such workflow.") if is_asked_for else None
        return list(filter(None, done.values()))

    async def _pull_one(self, remote: _Remote) -> Synced:
        theirs, key = remote.entry, remote.entry.key
        own = self.folder.entries.get(key)
        if remote.workflow and remote.workflow.archived_at:
            return self._told(key, "archived", "It is archived on the server.")
        differing = self._differing(own, remote) if own else list(theirs.parts)
        taken = {part: theirs.parts[part] for part in differing}
        if own and differing and not self.force:
            if (safe := await self._to_pull(own, remote, differing)) is None:
                advice = "Commit your edits, pull with --force, and bring them back with git."
                return self._told(key, "conflict", f"{_BOTH_CHANGED} {remote.last_change} {advice}")
            taken = safe
        if taken and not self.force and (reason := self._reason_not_to_write(remote)):
            return self._told(key, "conflict", reason)
        kept = Entry(key, (own.parts if own else {}) | taken)
        if taken:
            self.folder.write(kept)
        ahead = [part for part in differing if digest(kept.parts[part]) != digest(theirs.parts[part])]
        for part in theirs.parts:
            self.lock.agree(part, theirs if part in ahead else kept, theirs, remote.version_of(part))
        state = ("updated" if own else "created") if taken else "ahead" if ahead else "unchanged"
        return self._told(key, state, "The file has edits to push." if ahead else "", remote.version)

    async def _to_pull(self, own: Entry, remote: _Remote, differing: list[str]) -> JsonObject | None:
        """The new value of each part that gets one. None if a local edit would be lost."""
        base, taken = self.lock.base(own.key), {}
        for part in () if self._is_in_history(remote) else differing:
            is_edited = not base.has(own, part)
            pushed = await self._last_pushed(remote) if is_edited and part == CANVAS else None
            if not is_edited or pushed == digest(own.parts[part]):
                taken[part] = remote.entry.parts[part]
            elif base.has(remote.entry, part):
                continue
            # After a push from another copy, the file may be of a later base than the lock knows.
            elif part == CANVAS and not pushed and (merged := await self._merged(own, remote)):
                taken[part] = merged.parts[part]
            else:
                return None
        return taken

    async def _merged(self, own: Entry, remote: _Remote) -> Entry | None:
        name, base = own.key.name, self.lock.base(own.key)
        if not (remote.workflow and 0 < base.version < remote.version):
            return None
        common = await self.client.get_workflow(name, version=base.version, unseen=True)
        if not base.has(Entry.of_workflow(name, common.canvas, Checks()), CANVAS):
            return None
        before, theirs = (
            Canvas.model_validate(as_plain(sendable(each.canvas.model_dump())))
            for each in (common, remote.workflow)
        )
        try:
            merged = merge(before, complete(own.canvas, Catalog(), before), theirs, {})
        except (Conflicting, ResolutionError):
            return None
        return Entry.of_workflow(name, merged.canvas, Checks())

    def _reason_not_to_write(self, remote: _Remote) -> str | None:
        if remote.workflow and any(each.code == "pasted_credential" for each in remote.workflow.diagnostics):
            return "It spells out a credential, which git would keep. Make it a secret, or use --force."
        if has_inner_comments(self.folder.text_of(remote.entry.key)):
            return "A pull would drop the file's comments. Move them to its top, or pull with --force."
        return None

    async def push(self, only: Sequence[str], message: str | None, *, publish: bool) -> list[Synced]:
        keys = [Key(WORKFLOW, name) for name in only] or list(self.folder.entries)
        if not keys or (lacking := [key.name for key in keys if key not in self.folder.entries]):
            raise EdgewiseError(f"{self.folder.root} has no workflow{f' {lacking[0]}' if keys else 's'}.")
        remotes = {key: await self._remote(key) for key in self.folder.with_needs(keys)}
        plans = {key: self._to_push(self.folder.entries[key], remote) for key, remote in remotes.items()}
        advice = "Nothing was pushed. Pull first, or push with --force to undo the server's changes."
        if conflicts := [(key, remote) for key, remote in remotes.items() if remote and plans[key] is None]:
            return [
                self._told(key, "conflict", f"{_BOTH_CHANGED} {at.last_change} {advice}")
                for key, at in conflicts
            ]
        commit = current_commit(self.folder.root)
        reason = (
            f"Pushed from {f'commit {commit}' if commit else 'a folder'}{f': {message}' if message else ''}"
        )
        done: dict[Key, Synced] = {}
        for key, remote in remotes.items():
            own = self.folder.entries[key]
            if failed := [each for each in own.needs if each in done and done[each].state == "refused"]:
                done[key] = self._told(key, "refused", f"It needs {failed[0]}, which was refused.")
                continue
            try:
                done[key] = await self._push_one(own, remote, plans[key] or [], reason)
                if publish and key.kind == WORKFLOW and done[key].state in _IN_STEP:
                    await self._publish(done[key], reason)
            except Refused as refusal:
                saved = "It is saved, but not published. " * (key in done)
                done[key] = self._told(key, "refused", f"{saved}{refusal}")
        return list(done.values())

    def _to_push(self, own: Entry, remote: _Remote | None) -> list[str] | None:
        """None if that would undo a change on the server."""
        if not remote:
            return [part for part, value in own.parts.items() if value or part != CHECKS]
        differing, base = self._differing(own, remote), self.lock.base(own.key)
        if not differing or self.force or self._is_in_history(remote):
            return differing
        edited = [part for part in differing if not base.has(own, part)]
        # The version counts too, as going back to an earlier one is a change.
        is_safe = all(
            base.has(remote.entry, part) and remote.version_of(part) in (None, base.version)
            for part in edited
        )
        return edited if is_safe else None

    async def _push_one(self, own: Entry, remote: _Remote | None, parts: list[str], reason: str) -> Synced:
        key, client = own.key, self.client
        behind = [part for part in self._differing(own, remote) if part not in parts] if remote else []
        for part in own.parts:
            if part not in (*parts, *behind):
                self.lock.agree(
                    part, own, remote.entry if remote else own, remote.version_of(part) if remote else None
                )
        told = self._told(key, "unchanged", version=remote.version if remote else None)
        changed = "updated" if remote else "created"
        if DECLARATION in parts:
            declared = own.parts[DECLARATION]
            now = _activity(
                await client.register_activity(key.name, declared, base_version=told.version or 0)
            )
            self.lock.agree(DECLARATION, own, now.entry, now.version)
            told.state, told.version = changed, now.version
        if CANVAS in parts:
            whole = {"numbers": None} | own.canvas.model_dump()  # a field that is left out would be kept
            saved = await client.save_workflow(
                key.name, whole, base_version=told.version, change_reason=reason
            )
            self.lock.agree(CANVAS, own, Entry.of_workflow(key.name, saved.canvas, Checks()), saved.version)
            told.state, told.version = changed if saved.changed else told.state, saved.version
            told.errors = errors_in(saved.diagnostics)
        if CHECKS in parts:
            try:
                base = remote.checks_version if remote else 0
                await client.set_checks(key.name, **own.parts[CHECKS], base_version=base)
            except Refused as refusal:
                saved_alone = "The canvas is saved, but not the checks. " * (CANVAS in parts)
                return self._told(key, "refused", f"{saved_alone}{refusal}", told.version)
            self.lock.agree(CHECKS, own, own, None)
            told.state = changed
        if remote and remote.workflow and remote.workflow.archived_at:
            told.state, told.detail = "archived", "It is archived on the server."
        elif behind:
            told.state, told.detail = (
                "behind",
                f"The server has a newer {' and '.join(behind)}. Pull to get it.",
            )
        return told

    async def _publish(self, told: Synced, reason: str) -> None:
        """The server records nothing if the same is live already."""
        earlier = sorted(
            [(each.number, each.version) async for each in self.client.list_publications(told.id)]
        )
        number, live = earlier[-1] if earlier else (0, None)
        rollouts = [each async for each in self.client.list_rollouts(told.id)]
        if rollouts and not (trial := rollouts[-1]).ended_at:
            told.detail = f"Version {trial.version} is on trial, so nothing is published until that ends."
            told.state = told.state if told.version in (live, trial.version) else "conflict"
        elif live != told.version and told.version in dict(earlier).values():
            told.state = "conflict"
            told.detail = f"Someone went back to version {live}. Use `edgewise publish` to undo that."
        elif live != told.version and any(each.version == told.version for each in rollouts):
            told.state = "conflict"
            told.detail = (
                "Someone ended its trial without promoting it. Use `edgewise publish` to make it live."
            )
        elif told.version:
            now = await self.client.publish(
                told.id, told.version, reason=reason, renew_pins=True, replaces=number
            )
            told.is_published = now.number != number

    def _differing(self, own: Entry, remote: _Remote) -> list[str]:
        base, theirs = self.lock.base(own.key), remote.entry
        return [
            part
            for part, value in own.parts.items()
            if digest(value) != digest(theirs.parts[part])
            and not (base.has(own, part) and base.has(theirs, part))
        ]

    def _is_in_history(self, remote: _Remote) -> bool:
        """Whether the server holds an earlier commit of the file, as after a push that kept no lock."""
        key, base = remote.entry.key, self.lock.base(remote.entry.key)

        def reaches(earlier: Iterator[Entry]) -> bool:
            return any(digest(each.parts) == digest(remote.entry.parts) for each in earlier)

        if remote.workflow and remote.version != base.version:
            mark = _push_mark(remote.workflow)
            return bool(mark and mark[1] and reaches(committed(self.folder.files[key], mark[1])))
        if base.has(remote.entry):
            return False
        # Checks and activities bear no mark. One that is older than the lock was put back on purpose.
        history = committed(self.folder.files[key])
        return reaches(history) and (not base.parts or any(map(base.has, history)))

    async def _last_pushed(self, remote: _Remote) -> str | None:
        """The digest of the last canvas that another copy of the folder has pushed, since the lock."""
        key = remote.entry.key
        oldest = max(self.lock.base(key).version, remote.version - _MOST_VERSIONS_BACK)
        for version in range(remote.version, oldest, -1):
            earlier = await self.client.get_workflow(key.name, version=version, unseen=True)
            if _push_mark(earlier):
                return digest(Entry.of_workflow(key.name, earlier.canvas, Checks()).parts[CANVAS])
        return None

    async def _remote(self, key: Key) -> _Remote | None:
        if key.kind == ACTIVITY:
            if not (found := self.activities.get(key.name)):
                return None
            return _activity(await self.client.get_activity(key.name) if found.is_abridged else found)
        try:
            workflow = await self.client.get_workflow(key.name, unseen=True)
        except Refused as refusal:
            if refusal.code == "workflow_not_found":
                return None
            raise
        kept = await self.client.get_checks(key.name)
        entry = Entry.of_workflow(key.name, workflow.canvas, Checks(rules=kept.rules, cases=kept.cases))
        return _Remote(entry, workflow.version, workflow, kept.version)

    def _told(self, key: Key, state: str, detail: str = "", version: int | None = None) -> Synced:
        file = self.folder.files.get(key)
        return Synced(id=str(key), file=file and str(file), state=state, detail=detail, version=version)


@asynccontextmanager
async def syncing(client: "Client", root: Path, *, force: bool) -> AsyncIterator[Sync]:
    folder = Folder(root)
    if folder.faults:
        raise EdgewiseError("\n".join(f"{file}: {fault}" for file, fault in folder.faults.items()))
    lock = Lock(root, str((await client.get_identity()).customer_id))
    activities = {each.type: each async for each in client.list_node_types() if each.version}
    try:
        try:
            yield Sync(client, folder, lock, activities, force)
        finally:
            lock.save()
    except OSError as error:
        raise EdgewiseError(f"{error.filename}: {error.strerror}.") from None
