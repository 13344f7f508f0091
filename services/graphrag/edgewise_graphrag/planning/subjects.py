"""Finds what a question asks for, and reads the rest as conditions on that."""

from edgewise.models.selections import (
    Attribute,
    Compare,
    Criterion,
    Has,
    Is,
    Like,
    Measure,
    Selection,
    SetName,
    Top,
    all_of,
    any_of,
    is_,
)
from edgewise_graphrag.planning.events import KINDS, LATELY, Event, event_at, happened
from edgewise_graphrag.planning.lexicon import THRESHOLDS
from edgewise_graphrag.planning.node_phrases import order, phrase
from edgewise_graphrag.planning.quantities import LIMITS, bounds_of
from edgewise_graphrag.planning.simple_phrases import (
    ANY_NODE,
    both,
    denied,
    starts_a_phrase,
    unless_any,
)
from edgewise_graphrag.planning.stream import Stream, Token
from edgewise_graphrag.planning.workflow_clauses import Clauses, workflow_named

HEADS = (
    "workflows",
    "nodes",
    "edges",
    "branches",
    "fields",
    "inputs",
    "outputs",
    "versions",
    "changes",
    "runs",
)
_OPENING = 2
_RELATION_TYPES = {
    "conditional": "conditional",
    "dependency": "dependency",
    "data flow": "data-flow",
    "data-flow": "data-flow",
    "parallel": "parallel",
    "transformation": "transformation",
}
_SETTINGS = {
    "model": ["model"],
    "host": ["url"],
    "secret": ["secret", "credentials"],
    "retries": ["retry"],
    "attempts": ["retry"],
    "timeout": ["timeout"],
    "tag": ["tags"],
}


def head_of(stream: Stream) -> Token | None:
    """The noun for what is asked for: the first, unless it only ends a phrase such as "a Slack step"."""
    for place, token in enumerate(stream.tokens):
        is_asked = token.follows("which", "what") or (
            place == 0 and not token.follows("a", "an", "use", "using", "call")
        )
        is_asked |= (
            place > 0
            and stream.tokens[place - 1].symbol in ("how_many", "most", "different")
            and place <= _OPENING
        )
        following = stream.tokens[min(place + 1, len(stream.tokens) - 1)]
        is_asked |= place > 0 and stream.at("node") and following.symbol in ("end", "time", "version")
        is_a_modifier = (
            following.symbol in ("thing", "quoted", "nodes", "workflows", "outputs") and not following.lead
        )
        is_a_modifier |= token.value == "model" and (
            following.follows("call", "calls") or following.symbol in ("before", "after")
        )
        if token.symbol == "attribute" and is_asked and not is_a_modifier:
            return token
        counting = stream.tokens[place - 1] if place else token
        is_counted = counting.symbol == "ranked" or (
            counting.symbol in ("most", "quantity") and counting.follows("has", "have", "with")
        )
        if token.symbol in HEADS and not (is_counted and token.symbol in ("nodes", "edges", "branches")):
            later = (each for each in stream.tokens[place + 1 :] if each.symbol == "workflows")
            named = next((each for each in later if each.follows("which", "what") or not each.lead), None)
            return token if token.follows("which", "what") or not named else named
    return None


def threshold(token: Token) -> Criterion:
    """The decision that "the weight limit" stands for."""
    rest = token.text.rpartition(" ")[0]
    about = any_of(Like(like=rest), Has(has="later", where=Like(like=rest), within=1)) if rest else None
    return both(is_("does", "decide"), about)


def _without(stream: Stream, head: Token | None) -> None:
    if head in stream.tokens:
        place = stream.tokens.index(head)
        stream.tokens = [*stream.tokens[:place], *stream.tokens[place + 1 :]]


def workflows(stream: Stream) -> Selection:
    return Selection(of="workflows", where=Clauses(stream).read())


def versions(stream: Stream, head: Token, *, is_counted: bool) -> Selection:
    """Versions are no set, but each workflow's can be counted."""
    if is_counted and len(stream.tokens) == _OPENING:
        stream.top = Top(by=Measure(of=Has(has="changes")), count=None)
        return Selection(of="workflows")
    stream.unread.append(head)
    return workflows(stream)


def _conditions(stream: Stream, name: SetName, first: Criterion | None) -> Criterion | None:
    """The rest of a question about nodes or edges."""
    groups = [[first]] if first else []
    while not stream.at("end"):
        joint, place = stream.take("and", "but", "or", "comma"), stream.place
        if event := event_at(stream):
            found = happened(stream, name, event)
        else:
            is_denied = stream.take("not")
            found = _of_a_node(stream) if name == "nodes" else _of_an_edge(stream)
            found = denied(found) if found and is_denied else found
            stream.place = stream.place if found else place
        if stream.place == place:
            stream.pass_over()
        elif found and joint and joint.symbol == "or" and groups:
            groups[-1].append(found)
        elif found:
            groups.append([found])
    return unless_any(both(*(any_of(*group) for group in groups)))


def _of_a_node(stream: Stream) -> Criterion | None:
    token = stream.peek()
    if found := order(stream):
        return found
    if stream.take("workflow"):
        stream.take("workflows")
        return (
            Has(has="callees", where=workflow_named(token))
            if token.follows("call", "calls", "use", "uses")
            else workflow_named(token)
        )
    if stream.at("quantity", "number") and stream.at("branches", ahead=1):
        stream.place += 2
        ways = Measure(of=Has(has="outgoing", where=is_("feature", "branch")))
        return both(*(Compare(measure=ways, op=op, value=value) for op, value in bounds_of(token)))
    if stream.at("biggest", "most") and stream.at("feature", ahead=1) and stream.peek(1).value in LIMITS:
        measure = Measure.model_validate({"figure": LIMITS[stream.peek(1).value]})
        stream.rank_by(Top(by=measure, order=token.value), token)
        stream.place += 2
        return ANY_NODE
    if stream.take("mismatch"):
        return Has(has="incoming", where=is_("feature", "mismatch"))
    if token.follows("in", "of", "across") and stream.has("workflows"):
        return Has(has="workflow", where=where) if (where := Clauses(stream).read()) else ANY_NODE
    if token.follows("incoming", "outgoing") and stream.take("edges"):
        return Has(has="incoming" if token.follows("incoming") else "outgoing")
    if stream.take("depends") or starts_a_phrase(stream):
        return said[0] if (said := phrase(stream)) else None
    return None


def nodes(stream: Stream, head: Token | None) -> Selection | None:
    """None if two kinds of node are named that one node cannot both be, as in "where do we use X and Y"."""
    if stream.at("biggest") and stream.at("feature", ahead=1):
        return Selection(of="nodes", where=_conditions(stream, "nodes", None))
    early = event_at(stream)
    found = phrase(stream)
    if found is None:
        return None
    ranked = happened(stream, "nodes", early) if early else None
    rest = stream.tokens[stream.place :]
    is_described = unless_any(found[0]) is not None
    names_another = any(
        token.symbol == "does" or (token.symbol == "thing" and token.value[0] in ("service", "type"))
        for token in rest
    )
    is_of_the_workflow = any(token.symbol in ("workflows", "before", "after") for token in rest)
    if (is_described and names_another and not is_of_the_workflow) or (
        not head and stream.has("quantity", "number") and not stream.has("branches")
    ):
        return None
    return Selection(of="nodes", where=_conditions(stream, "nodes", both(found[0], ranked)))


def values(stream: Stream, head: Token) -> Selection:
    """As in "which models do we use" and "the most used service"."""
    _without(stream, head)
    stream.extract("different")
    # The values come from the nodes that have them, so one that nothing uses cannot be found.
    stream.unread += stream.extract("unused", "not" if stream.at("not") and stream.at("ran", ahead=1) else "")
    stream.tokens = [
        token
        for token in stream.tokens
        if (token.symbol, token.value) != ("most", "most") and (token.symbol, token.text) != ("ran", "ran")
    ]
    if head.value == "tag":
        return Selection(of="workflows", where=Clauses(stream).read(), tally="tag")
    if stream.has("workflows"):
        found = Clauses(stream).read()
        where: Criterion | None = Has(has="workflow", where=found) if found else None
    else:
        stream.extract("send")
        where = _conditions(stream, "nodes", None)
    return Selection(of="nodes", where=all_of(Is(attribute=head.value), where), tally=head.value)


def _of_an_edge(stream: Stream) -> Criterion | None:
    token = stream.peek()
    if stream.take("mismatch"):
        return is_("feature", "mismatch")
    if stream.take("workflow"):
        return workflow_named(token)
    if token.text.lower() in _RELATION_TYPES:
        stream.place += 1
        return is_("relation_type", _RELATION_TYPES[token.text.lower()])
    if token.value == "error_handling" and stream.take("feature"):
        return is_("outcome", "error")
    if token.symbol == "node" and not token.follows("from", "of", "to", "into", "in") and stream.take("node"):
        target = Has(has="target", where=Like(like=token.text))  # as in "the manager branch"
        return any_of(is_("outcome", token.text[:255]), target)
    word = stream.take("before", "between")
    if (word or token.follows("from", "of", "to", "into")) and (found := phrase(_alone(stream))):
        stream.place += 1 + stream.at("nodes", ahead=1)
        is_its_target = token.follows("to", "into") or (word is not None and word.symbol == "before")
        return Has(has="target" if is_its_target else "source", where=unless_any(found[0]))
    return None


def _alone(stream: Stream) -> Stream:
    """The next token as a question of its own, so that "from A to B" is not read as an order."""
    return Stream([stream.peek(), stream.tokens[-1]] if not stream.at("end") else [stream.peek()])


def edges(stream: Stream, head: Token | None) -> Selection:
    _without(stream, head)
    kind = is_("feature", "branch") if head and head.symbol == "branches" else None
    return Selection(of="edges", where=_conditions(stream, "edges", kind))


def happenings(stream: Stream, name: SetName, head: Token | None) -> Selection:
    """Changes, publications or runs themselves."""
    own = [symbol for symbol, kind in KINDS.items() if kind == name]
    event = Event(name, stream.extract(*own, "author", "version", "unpublished", "latest", "times"))
    order_said = [token.symbol for token in event.tokens]
    if order_said == ["latest", "runs", "ran"] and not event.tokens[-1].follows("that", "which", "to"):
        event.tokens.pop()  # "did the last run fail" asks for that run, and not for the last to fail
    if event.of("unpublished"):  # as in "the difference between the live version and the draft"
        stream.extract("live")
    is_live = name == "publications" and stream.extract("live")
    if not is_live:
        event.tokens += stream.extract("time")
    if (
        head
        and head.symbol in ("nodes", "edges", "branches")
        and not stream.at("thing", "does", "node", "unknown")
    ):
        _without(stream, head)
    who, most = stream.extract("who"), stream.extract("most")
    stream.extract(
        "versions", "comma", "or" if len(event.of("change", "time", "version", "author")) > 1 else ""
    )
    filters = event.filters(stream) + ([is_("state", "live")] if is_live else [])
    if event.of("latest", "slowest", "costliest", "newest") or (most and event.of("figure")):
        word = (event.of("latest", "slowest", "costliest", "newest") or most)[0]
        figure = event.figure().removeprefix("mean_")
        is_a_list = word.text.lower() in LATELY
        stream.top = Top(
            by=Measure.model_validate({"figure": figure}), order=word.value, count=None if is_a_list else 1
        )
    elif event.of("figure") and (limits := stream.extract("quantity")):
        measure = Measure.model_validate({"figure": event.figure().removeprefix("mean_")})
        filters += (Compare(measure=measure, op=op, value=value) for op, value in limits[0].value)
    else:
        stream.unread += event.of("figure", "unused", "busiest") + ([] if who else most)
    while not stream.at("end"):
        place = stream.place
        if found := _of_an_event(stream, name):
            filters.append(found)
        elif stream.place == place and not stream.take("and", "between", "edges"):
            stream.pass_over()
    is_of_parts = head is not None and head.symbol in ("nodes", "edges", "branches")
    is_of_parts |= any(isinstance(each, Has) for each in filters)
    if event.is_a_creation and not is_of_parts:
        filters.append(is_("part", "workflow"))
    tally: Attribute | None = None
    if who and (most or name == "runs" or (name == "changes" and not (stream.top or is_of_parts))):
        tally = "author"
    elif len({token.value for token in event.of("ran", "runs") if token.value and not token.is_denied}) > 1:
        tally = "status"
    return Selection(of=name, where=all_of(*filters), tally=tally)


def _of_an_event(stream: Stream, name: SetName) -> Criterion | None:
    token = stream.peek()
    if stream.take("workflow"):
        stream.take("workflows")
        return denied(workflow_named(token)) if token.is_denied else workflow_named(token)
    if token.symbol == "unknown" and token.follows("by"):
        stream.place += 1
        return is_("author", token.text[:255])
    if stream.has("workflows") and (
        token.follows("in", "of", "to", "for", "across") or token.symbol in ("workflows", "tag")
    ):
        return Has(has="workflow", where=where) if (where := Clauses(stream).read()) else None
    if name != "changes":
        return None
    is_alone = stream.peek(1).lead or not starts_a_phrase(stream, 1)
    if (token.symbol in ("attribute", "feature") and is_alone) or token.symbol == "setting":
        stream.place += 1
        return is_("setting", *_SETTINGS.get(token.value, [token.value]))
    if token.symbol == "unknown" and token.text.lower().split()[-1] in THRESHOLDS:
        stream.place += 1
        return Has(has="nodes", where=threshold(token))
    if (
        token.symbol == "unknown"
        and token.follows("the", "to", "of", "was")
        and not stream.at("unknown", ahead=1)
    ):
        stream.place += 1 + stream.at("nodes", ahead=1)
        return Has(has="nodes", where=Like(like=token.text))
    if token.symbol == "node" and (found := phrase(_alone(stream))):
        stream.place += 1 + stream.at("nodes", ahead=1)
    else:
        found = phrase(stream)
    return Has(has="nodes", where=found[0]) if found and unless_any(found[0]) else None
