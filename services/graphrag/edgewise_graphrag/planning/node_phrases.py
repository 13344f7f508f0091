"""The grammar of what is said about a node, and of its place among others.

phrase   = simple {"or" simple} {quality | order}
order    = ["not"] ["directly"] ("after" | "before") phrase [avoiding]
| "no" simple ("first" | "afterwards") | "between" simple "and" simple
avoiding = "no" phrase "in between" | "without going through" phrase
"""

from edgewise.models.selections import Attribute, Criterion, Has, Is, NoneMet, any_of, is_
from edgewise_graphrag.planning.simple_phrases import (
    ANY_NODE,
    HAVING,
    PASSIVE,
    QUALITIES,
    both,
    denied,
    facet_at,
    feature_of,
    simple_at,
    starts_a_phrase,
    unless_any,
)
from edgewise_graphrag.planning.stream import Stream

LAST = NoneMet(none=[Has(has="later", where=NoneMet(none=[is_("does", "end", "answer")]))])
"""A node that only ends and answers follow."""
_NAMED: dict[str, Attribute] = {"model": "model", "host": "host", "secret": "secret"}
_SETTINGS = ("model", "host", "scheme", "method", "secret")


def phrase(
    stream: Stream, verb: str = "", *, is_denied: bool = False, is_earlier: bool = False
) -> tuple[Criterion, str] | None:
    """The condition, and its verb. `verb` is that of the phrase before it in a list.

    In "X after Y with no Z first", Y `is_earlier`, and it is X that has no Z first.
    """
    first = stream.peek()
    if (simple := simple_at(stream, verb)) is None:
        return None
    ways = [simple.criterion()]
    while (
        stream.at("or") and starts_a_phrase(stream, 1) and not (is_denied and stream.peek(1).follows(*HAVING))
    ):
        place = stream.place
        stream.take("or")
        if (other := simple_at(stream, "" if stream.peek().follows(*HAVING) else simple.verb)) is None:
            stream.place = place
            break
        ways.append(other.criterion())
    found = any_of(*ways)
    is_a_source = simple.is_a_source
    if is_earlier and stream.at("not") and stream.has("beforehand") and not stream.at(*QUALITIES, ahead=1):
        return found, simple.verb
    while more := _quality(stream, is_an_act=bool(simple.verb) or first.follows(*HAVING[:3])) or order(
        stream, is_a_source=is_a_source
    ):
        found, is_a_source = both(found, more), False
    return found, simple.verb


def _quality(stream: Stream, *, is_an_act: bool) -> Criterion | None:
    """As in "with no retries", "that is disabled" or "that does not use gpt-4o"."""
    ahead = int(stream.at("not"))
    token, other = stream.peek(ahead), facet_at(stream, 1)
    if stream.peek().text.lower() in ("other than", "except") and other and other[0] in _NAMED:
        stream.place += 2
        return both(Is(attribute=_NAMED[other[0]]), denied(other[1]))
    if stream.at("finally") and not starts_a_phrase(stream, 1):
        stream.place += 1
        return LAST
    if token.symbol in QUALITIES:
        # "Sends email without error handling" is said of the workflow.
        if is_an_act and token.value == "error_handling":
            return None
        ways = [feature_of(token)]
        stream.place += ahead + 1
        while stream.at("or") and stream.at(*QUALITIES, ahead=1):
            ways.append(feature_of(stream.peek(1)))
            stream.place += 2
        if stream.at("ran", "runs") and stream.peek().value == "failed" and token.value == "retries":
            stream.place += 1
        return denied(any_of(*ways)) if ahead else any_of(*ways)
    is_about_it = stream.peek().follows("that", "which") and not is_an_act
    if ahead and is_about_it and (found := facet_at(stream, 1)) and found[0] in _SETTINGS:
        stream.place += 2
        return denied(found[1])
    return None


def order(stream: Stream, *, is_a_source: bool = False) -> Criterion | None:
    place, unread = stream.place, len(stream.unread)
    if found := _placed(stream, is_a_source=is_a_source):
        return found
    stream.place = place
    for rule in (_unaccompanied, _between):
        if found := rule(stream):
            return found
        stream.place = place
    del stream.unread[unread:]
    return None


def _placed(stream: Stream, *, is_a_source: bool) -> Criterion | None:
    is_denied, is_direct = stream.take("not"), stream.take("directly")
    is_direct = is_direct or (stream.peek().follows("just") and stream.peek()) or None
    is_its_output = stream.take("outputs")
    is_passed_on = stream.at("send", "write") and stream.peek(1).follows("to", "into", "in", "on")
    if is_passed_on and (is_its_output or stream.peek().follows(*PASSIVE)):
        is_its_output = stream.take("send", "write")
    word = stream.take("after", "before")
    if not (
        word
        or (stream.peek().follows("to", "into") and is_a_source)
        or (is_its_output and stream.peek().follows("to", "into", "in", "on"))
    ):
        return None
    is_either_way = word is not None and stream.at("or") and stream.at("after", "before", ahead=1)
    stream.place += 2 * is_either_way
    is_direct = stream.take("directly") or is_direct
    if stream.at(*QUALITIES) and not starts_a_phrase(stream, 1):
        return None  # "before timing out" names no step
    if (other := phrase(stream, is_earlier=word is not None and word.symbol == "after")) is None:
        return None
    is_direct = is_direct or (stream.at("end", ahead=1) and stream.take("directly")) or None
    relation = Has(
        has="earlier" if word and word.symbol == "after" else "later",
        where=unless_any(other[0]),
        within=1 if is_direct else None,
        avoiding=_avoided(stream),
    )
    ways = [relation.model_copy(update={"has": side}) for side in ("earlier", "later")]
    found = any_of(*ways) if is_either_way else relation
    return denied(found) if is_denied else found


def _avoided(stream: Stream) -> Criterion | None:
    place = stream.place
    stream.take("and", "but", "comma")
    if stream.take("not"):
        is_marked = stream.take("through", "between")
        found = phrase(stream, is_denied=True)
        if found and (stream.take("between") or is_marked or found[0] == is_("does", "wait_for_person")):
            stream.take("beforehand")
            return found[0]
        if is_marked and not found:
            return ANY_NODE
    stream.place = place
    return None


def _unaccompanied(stream: Stream) -> Criterion | None:
    """As in "without an approval first", "with no prior check" or "with an If before it"."""
    is_denied = stream.take("not")
    side = stream.take("beforehand", "afterwards") if is_denied else None
    if not (is_denied or stream.peek().follows("with")) or (other := simple_at(stream, "")) is None:
        return None
    if not side and not (side := stream.take("beforehand", "afterwards")):
        side = stream.take("before", "after") if stream.at("end", "and", "but", ahead=1) else None
    if not side:
        return None
    relation = Has(
        has="earlier" if side.symbol in ("beforehand", "before") else "later",
        where=unless_any(other.criterion()),
    )
    return denied(relation) if is_denied else relation


def _between(stream: Stream) -> Criterion | None:
    first = stream.take("between") and simple_at(stream, "")
    second = first and stream.take("and") and simple_at(stream, "")
    if not (first and second):
        return None
    return both(
        Has(has="earlier", where=unless_any(first.criterion())),
        Has(has="later", where=unless_any(second.criterion())),
    )
