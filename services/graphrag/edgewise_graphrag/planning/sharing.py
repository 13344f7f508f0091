"""The grammar of what workflows have in common: "the same model as Refunds", "secrets that are shared"."""

from itertools import pairwise

from edgewise.models.selections import SHARED, Criterion, Has, Like, Same, Selection, all_of, is_
from edgewise_graphrag.planning.background import KnownWorkflow
from edgewise_graphrag.planning.quantities import bounds_of
from edgewise_graphrag.planning.simple_phrases import denied
from edgewise_graphrag.planning.stream import Stream, Token
from edgewise_graphrag.planning.workflow_clauses import workflow_named

_MANY, _ONE = ([("gt", 1)], [("gte", 2)]), ([("eq", 1)], [("lte", 1)])
_IDLE = ("workflows", "nodes", "other", "who", "and", "both", "comma", "only", "callers", "between", "end")


def marks_of_sharing(tokens: list[Token]) -> list[Token]:
    """The words that compare the values of a setting across workflows, if there are any."""
    settings = [token for token in tokens if token.symbol == "attribute" and token.value in SHARED]
    if not settings or settings[0].follows("with", "to"):  # to share data with a model is to send it there
        return []
    is_of_values = tokens[0].symbol == "attribute"
    has_a_name = any(token.symbol in ("workflow", "node") for token in tokens)
    return [
        token
        for token, following in pairwise(tokens)
        if token.symbol == "same"
        or (token.symbol in ("send", "callers") and token.text.lower().startswith(("shar", "reuse")))
        or (token.symbol == "different" and token.follows("a") and has_a_name)
        or (
            is_of_values
            and token.symbol in ("quantity", "number")
            and following.symbol == "workflows"
            and bounds_of(token) in (*_MANY, *_ONE)
        )
    ]


def sharing(stream: Stream, here: KnownWorkflow | None) -> Selection | None:
    if not (marks := marks_of_sharing(stream.tokens)):
        return None
    rest = [token for token in stream.tokens if token not in marks]
    setting = next(token for token in rest if token.symbol == "attribute" and token.value in SHARED)
    names = [token for token in rest if token.symbol in ("workflow", "node")]
    counts = [bounds_of(token) for token in marks if token.symbol in ("quantity", "number")]
    differs = any(token.symbol == "different" for token in marks) or any(each in _ONE for each in counts)
    stream.unread += (
        token
        for token in rest
        if token not in (setting, *names) and token.symbol not in _IDLE and token.text.lower() != "than"
    )
    is_of_values = setting.follows("which", "what") or (rest[0] is setting and not names)
    places = [workflow_named(token) for token in names if token.symbol == "workflow"]
    places = places or ([is_("workflow", here.id)] if here else [])
    steps = [_step(token) for token in names if token.symbol == "node"]
    if steps[1:] or places[2:] or (steps and places[1:]) or (differs and (is_of_values and places)):
        stream.unread += names

    def same(where: Criterion | None) -> Same:
        return Same(same=setting.value, where=where, elsewhere=not steps, differs=differs)

    if places[1:]:
        return Selection(of="nodes", where=all_of(places[0], same(places[1])), tally=setting.value)
    if is_of_values:
        where = all_of(*places, *steps, same(None)) if not steps else same(all_of(*places, *steps))
        return Selection(of="nodes", where=where, tally=setting.value)
    like = all_of(*places, *steps)
    found = all_of(same(like), denied(like) if like and differs else None)
    if any(token.symbol == "nodes" for token in rest[:1]):
        return Selection(of="nodes", where=found)
    return Selection(of="workflows", where=Has(has="nodes", where=found))


def _step(token: Token) -> Criterion:
    return is_("name", *token.value) if token.value else Like(like=token.text)
