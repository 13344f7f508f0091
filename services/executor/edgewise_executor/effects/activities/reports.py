"""`report` and `archive-results`. Each leaves a file, which `GET /files?run_id=` lists."""

import re
from collections.abc import Iterator

from edgewise_core.nodes.declaration import Finished
from edgewise_core.values import Json, JsonObject, as_text
from edgewise_core.values.wire import dump_text
from edgewise_executor.effects.call import EffectCall
from edgewise_executor.store.files.store import Files

_DEEPEST_HEADING = 4
_MOST_COLUMNS = 12


async def report(files: Files, call: EffectCall) -> Finished:
    title = call.inputs.get("title") or call.node.title
    text = "\n\n".join(_section(title, call.inputs["report_data"], 1)) + "\n"
    return await _store(files, call, "-".join(re.findall(r"\w+", title.lower())) or "report", ".md", text)


async def archive_results(files: Files, call: EffectCall) -> Finished:
    text = dump_text(call.inputs["results"], indent=2) + "\n"
    return await _store(files, call, call.inputs.get("name") or "results", ".json", text)


async def _store(files: Files, call: EffectCall, name: str, suffix: str, text: str) -> Finished:
    name = name.removesuffix(suffix) + suffix
    file = await files.save(
        call.tenant_id,
        name,
        text.encode(),
        run_id=call.run_id,
        key=call.idempotency_key,
        is_sensitive=call.is_sensitive,
    )
    call.notes.append(f"Saved {file.name} as /files/{file.file_id}/content")
    return Finished()


def _section(title: str, value: Json, level: int) -> Iterator[str]:
    yield f"{'#' * level} {_inline(title)}"
    if isinstance(value, list):
        yield _table(value) or "\n".join(f"- {_inline(item)}" for item in value)
        return
    nested = {
        name
        for name, part in value.items()
        if part and isinstance(part, dict | list) and level < _DEEPEST_HEADING
    }
    if facts := [
        f"- **{_inline(_label(name))}:** {_inline(part)}"
        for name, part in value.items()
        if name not in nested
    ]:
        yield "\n".join(facts)
    for name in filter(nested.__contains__, value):
        yield from _section(_label(name), value[name], level + 1)


def _table(rows: list[JsonObject]) -> str | None:
    if not all(isinstance(row, dict) for row in rows):
        return None
    columns = list(dict.fromkeys(name for row in rows for name in row))
    if not 0 < len(columns) <= _MOST_COLUMNS:
        return None
    lines = [
        [_inline(_label(name)) for name in columns],
        ["---"] * len(columns),
        *([_inline(row.get(name, "")) for name in columns] for row in rows),
    ]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _label(name: str) -> str:
    return name.replace("_", " ").capitalize() if re.fullmatch("[a-z]+(?:_[a-z]+)*", name) else name


def _inline(value: Json) -> str:
    """Values stay text: none can add a link, an image or markup to the report."""
    text = "none" if value is None or value in ([], {}) else " ".join(as_text(value).split())
    return re.sub(r"[\\`*\[\]<>|~&#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
