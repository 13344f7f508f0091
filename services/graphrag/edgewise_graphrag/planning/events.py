"""The grammar of what happened: changes, publications and runs. Its words may come in any order."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, cast

from edgewise.models.selections import (
    RELATIONS,
    Compare,
    Criterion,
    Has,
    InVersions,
    Measure,
    Relation,
    SetName,
    Top,
    all_of,
    is_,
)
from edgewise_graphrag.planning import bounds
from edgewise_graphrag.planning.simple_phrases import (
    both,
    denied,
)
from edgewise_graphrag.planning.stream import Stream, Token

KINDS: dict[str, SetName] = {
    **dict.fromkeys(("change", "changes", "newest"), "changes"),
    **dict.fromkeys(("ran", "runs", "unused", "figure", "slowest", "costliest", "busiest"), "runs"),
    "published": "publications",
}
_DETAILS = (
    "not",
    "author",
    "time",
    "version",
    "quantity",
    "number",
    "times",
    "most",
    "latest",
    "unpublished",
    "versions",
    "ranked",
)
LATELY = ("recent", "recently", "lately")
"""These ask for all, the latest first."""
_FIGURES = {"slowest": "mean_seconds", "costliest": "tokens", "latest": "time", "newest": "time"}


@dataclass(slots=True)
class Event:
    kind: SetName
    tokens: list[Token] = field(default_factory=list)

    def of(self, *symbols: str) -> list[Token]:
        return [token for token in self.tokens if token.symbol in symbols]

    def filters(self, stream: Stream) -> list[Criterion]:
        """Which events count. A detail that they cannot have is unread."""
        found: list[Criterion] = []
        for is_denied in (False, True):
            own = [token for token in self.tokens if token.is_denied == is_denied]
            found += (denied(each) if is_denied else each for each in Event(self.kind, own).kinds())
        if periods := [token.value for token in self.of("time")]:
            found.append(bounds.during(periods))
        if versions := [token.value for token in self.of("version")]:
            found.append(bounds.in_versions(versions, is_of_one_workflow=stream.is_of_one_workflow))
        if self.kind == "changes" and self.of("unpublished"):
            found.append(is_("state", "unpublished"))
        elif self.of("unpublished"):
            stream.unread += self.of("unpublished")
        return found

    def kinds(self) -> Iterator[Criterion]:
        """By what happened, and who did it."""
        if values := sorted({token.value for token in self.of("change", "changes", "ran", "runs")} - {""}):
            is_open = self.kind == "changes" and any(not token.value for token in self.of("change"))
            yield is_("action" if self.kind == "changes" else "status", *values, *["modified"] * is_open)
        if all(token.text.lower().startswith("renam") for token in self.of("change")) and self.of("change"):
            yield is_("setting", "label", "name")
        if authors := self.of("author"):
            yield is_("author", *(token.value for token in authors))

    @property
    def is_a_creation(self) -> bool:
        return any(token.text.lower().startswith(("creat", "author")) for token in self.of("change"))

    def figure(self) -> str:
        named = [_FIGURES.get(token.symbol, token.value) for token in self.of("figure", *_FIGURES)]
        return next(iter(named), "count")

    def quantities(self) -> list[tuple[str, float]]:
        bare = (("eq", token.value) for token in self.of("number"))
        return [*bare, *(bound for token in self.of("quantity") for bound in token.value)]


def event_at(stream: Stream) -> Event | None:
    """The longest run of tokens that tell of one kind of event."""
    kind, tokens = None, list[Token]()
    while True:
        token = stream.peek(len(tokens))
        if token.symbol in KINDS and kind in (None, KINDS[token.symbol]):
            kind = KINDS[token.symbol]
        elif token.symbol == "or" and tokens and stream.at(tokens[-1].symbol, ahead=len(tokens) + 1):
            pass
        elif token.symbol in ("and", "both") and stream.at("author", ahead=len(tokens) + 1):
            if token.symbol == "and" and not (tokens and tokens[-1].symbol == "author"):
                break
        elif token.symbol not in _DETAILS or (
            token.symbol == "not" and (kind or any(each.symbol != "author" for each in tokens))
        ):
            break
        elif token.symbol == "versions":
            kind = kind or "changes"
        elif token.symbol in ("quantity", "number", "most") and stream.at(
            "thing", "does", "nodes", ahead=len(tokens) + 1
        ):
            break
        tokens.append(token)
    if kind is None:
        return None
    stream.place += len(tokens)
    return Event(kind, tokens)


def happened(
    stream: Stream, subject: SetName, event: Event, node: Criterion | None = None
) -> Criterion | None:
    """As a condition on the subject. None if it only ranks, or cannot be said of that set."""
    if event.of("and"):  # each of the authors did it
        rest = [token for token in event.tokens if token.symbol not in ("and", "author")]
        each = (Event(event.kind, [*rest, author]) for author in event.of("author"))
        return both(*(happened(stream, subject, one, node) for one in each))
    relation = cast("Relation", event.kind)
    filters = event.filters(stream)
    if subject == "nodes" and is_("status", "failed") in filters:
        relation = "failures"
        filters.remove(is_("status", "failed"))
    if relation not in RELATIONS[subject]:
        stream.unread += event.tokens
        return None
    is_made = event.is_a_creation or any(each.text.lower() in ("new", "added") for each in event.of("change"))
    if event.figure() != "count" and event.of(
        "number"
    ):  # "a cost of 1500" is a value, and no count of tokens
        stream.unread += event.of("number")
    if node:
        filters += [is_("part", "node"), Has(has="nodes", where=node)]
    elif event.of("newest") or (subject == "workflows" and is_made):
        filters += [is_("part", "workflow" if subject == "workflows" else "node"), is_("action", "added")]
    elif subject == "workflows" and event.of("change") and event.of("not") and not filters:
        filters.append(InVersions(first=2))  # to be created is not to be changed
    has, is_denied = Has(has=relation, where=all_of(*filters)), bool(event.of("not", "unused"))
    measure = Measure.model_validate({"figure": event.figure(), "of": has})
    ranking = event.of("most", "latest", "newest", "slowest", "costliest", "busiest")
    if ranking or (event.of("figure", "ranked") and not event.quantities() and not is_denied):
        if is_denied:
            stream.unread += event.tokens
        if stream.top and event.of("ranked"):
            stream.top.by = measure
        else:
            order: Any = ranking[0].value if ranking else "most"
            is_of_one = bool(ranking) and ranking[0].text.lower() not in LATELY
            stream.rank_by(Top(by=measure, order=order, count=1 if is_of_one else None), event.tokens[0])
        if not event.quantities():
            return None
    found: Criterion = has
    if event.quantities():
        limits = (
            Compare.model_validate({"measure": measure, "op": op, "value": value})
            for op, value in event.quantities()
        )
        found = both(*limits)
    elif subject == "workflows" and has == Has(has="publications"):
        found = is_("state", "live", "ahead")
    elif subject == "workflows" and filters == [is_("state", "unpublished")]:
        found = is_("state", "ahead")
    return denied(found) if is_denied else found
