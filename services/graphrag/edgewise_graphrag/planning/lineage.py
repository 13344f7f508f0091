"""The grammar of where a field goes, where it comes from, and which fields reach a node."""

from edgewise.models.selections import Criterion, Has, Selection, all_of, is_
from edgewise_graphrag.planning.lexicon import words
from edgewise_graphrag.planning.node_phrases import phrase
from edgewise_graphrag.planning.simple_phrases import (
    ANY_NODE,
    both,
    denied,
    unless_any,
)
from edgewise_graphrag.planning.stream import Stream, Token

_ROLES = {"inputs": "input", "outputs": "output"}
_NOUNS = ("fields", *_ROLES)
_VERBS = words("goes origin before depends affected read send write after")


def is_of_lineage(stream: Stream, asked_for: str) -> bool:
    has_a_verb = stream.has("goes", "origin", "before", "send", "write", "depends", "affected")
    if stream.has("field"):
        return asked_for != "workflows" or has_a_verb
    is_of_outputs = asked_for == "outputs" and not stream.has("thing", "does", "node")
    return asked_for in ("fields", "inputs") or is_of_outputs


def lineage(stream: Stream, head: Token | None, place: Criterion | None) -> Selection:
    """`place` is the workflow that has the field."""
    first, second = stream.peek(), stream.peek(1)
    is_of_fields = (
        first.symbol in _NOUNS
        and not first.follows("where")
        and (second.symbol != "field" or bool(second.lead))
    )
    is_of_fields &= not (first.follows("does", "is") and stream.has(*_VERBS))
    stream.place += is_of_fields
    stream.extract("fields" if is_of_fields and second.symbol == "fields" else "")
    named, nouns, verbs = stream.extract("field"), stream.extract(*_NOUNS), stream.extract(*_VERBS)
    roles = [_ROLES[each.symbol] for each in nouns if each.symbol in _ROLES][-1:]
    names = [name for each in named for name in each.value]
    field = all_of(is_("name", *names) if names else None, is_("role", *roles) if roles else None, place)
    anchor = (named or nouns or stream.tokens[-1:])[0]
    is_backward = any(_leads_back(verb, is_before_the_field=verb.start < anchor.start) for verb in verbs)
    if is_of_fields and not verbs:  # as in "which inputs is the total based on"
        is_backward = first.symbol == "inputs" or stream.tokens[-1].follows("based", "use", "need", "rely")
    reached: Criterion = Has(has="to_fields" if is_backward else "from_fields", where=field)

    is_denied = stream.extract("not")
    is_of_workflows = head is not None and head.symbol == "workflows" and bool(stream.extract("workflows"))
    prompts = [each for each in stream.extract("setting") if each.value == "prompt"]
    stream.extract("unused" if is_of_fields else "", "or" if named[1:] else "")
    stream.is_of_a_field = True
    kind = phrase(stream)
    if not kind and prompts:
        kind = is_("does", "call_model"), ""
    if not kind and stream.peek().follows("external", "outside", "third", "out"):
        kind = is_("does", "call_http", "call_model"), ""
    while not stream.at("end"):
        stream.pass_over()
    if is_of_fields:
        is_denied += [each for each in (first, second) if each.symbol == "unused"]
        if named or nouns:
            stream.unread += [second] if kind else []
        elif kind or verbs or is_denied or stream.peek().follows("used"):
            reached = Has(has="to_nodes", where=unless_any(kind[0]) if kind else None)
        else:
            reached = ANY_NODE
        own = is_("role", _ROLES[first.symbol]) if first.symbol in _ROLES else None
        return Selection(
            of="fields", where=unless_any(both(own, place, denied(reached) if is_denied else reached))
        )
    nodes = both(kind[0] if kind else None, reached)
    if is_of_workflows:
        has = Has(has="nodes", where=nodes)
        return Selection(of="workflows", where=denied(has) if is_denied else has)
    return Selection(
        of="nodes", where=both(kind[0] if kind else None, denied(reached), place) if is_denied else nodes
    )


def _leads_back(verb: Token, *, is_before_the_field: bool) -> bool:
    """As in "what feeds X" and "what does X depend on", but not "what does X feed" or "what depends on X"."""
    if verb.text.lower() in ("trace", "track"):
        return False
    is_passive = "from" in verb.text or verb.text.lower().endswith(("ed", "ate"))
    if verb.symbol in ("depends", "after") or (verb.symbol in ("origin", "affected") and is_passive):
        return not is_before_the_field
    return verb.symbol in ("before", "affected", "goes", "origin") and is_before_the_field
