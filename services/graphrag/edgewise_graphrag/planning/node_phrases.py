"""The grammar of what is said about one node.

phrase     = simple {"or" simple} {quality | order}
simple     = [verb] {adjective | thing | "step"}
order      = ["not"] ["directly"] ("after" | "before") phrase [avoiding] | "no" phrase ("first" | "afterwards")
avoiding   = "no" phrase "in between" | "without going through" phrase
"""

from dataclasses import dataclass, field

from edgewise.models.selections import Criterion, Has, Is, Like, NoneOf, all_of, any_of, is_
from edgewise_graphrag.planning.stream import Stream
from edgewise_graphrag.planning.tagging import Token

VERBS = ("start", "send", "write", "read", "alter")
NOUNS = ("thing", "does", "scheme", "method", "node", "quoted", "attribute", "nodes", "named")
QUALITIES = ("feature", "no_feature")
ANY_NODE = NoneOf(none=[])
"""Stands for a bare "step"."""
LAST = NoneOf(none=[Has(has="later", where=NoneOf(none=[is_("does", "end", "answer")]))])
"""A node that only ends and answers follow."""
_PASSIVE = ("is", "are", "get", "gets", "be", "being")
HAVING = (
    "use",
    "uses",
    "using",
    "have",
    "has",
    "having",
    "contain",
    "contains",
    "include",
    "includes",
    "call",
    "calls",
)
_SETTINGS = ("model", "host", "scheme", "method", "secret")
_CARRIERS = (
    "send_email",
    "send_message",
    "send_sms",
    "use_database",
    "use_spreadsheet",
    "search_knowledge",
    "remember",
    "embed_text",
    "call_model",
    "use_file_storage",
)
"""What a service may be named for, as in "a message on Slack"."""
_STARTS = {
    "call_http": "start_on_webhook",
    "send_message": "start_on_chat",
    "call_workflow": "start_on_call",
    "send_email": "use_email",
    "wait_for_person": "start_by_hand",
}
_MOST_WORDS_OF_A_KIND = 3


def denied(criterion: Criterion) -> Criterion:
    return (
        criterion.none[0]
        if isinstance(criterion, NoneOf) and len(criterion.none) == 1
        else NoneOf(none=[criterion])
    )


def both(*criteria: Criterion | None) -> Criterion:
    return all_of(*(each for each in criteria if each != ANY_NODE)) or ANY_NODE


def unless_any(criterion: Criterion) -> Criterion | None:
    return None if criterion == ANY_NODE else criterion


@dataclass(slots=True)
class Simple:
    verb: str = ""
    abilities: list[str] = field(default_factory=list)
    """Any of which will do."""
    facets: dict[str, list[Criterion]] = field(default_factory=dict)
    """For each, likewise."""
    qualities: list[Criterion] = field(default_factory=list)
    has_noun: bool = False
    last: str = ""
    """The facet that was named last, or `does`."""

    @property
    def is_empty(self) -> bool:
        return not (self.abilities or self.facets or self.qualities or self.has_noun)

    def admits(self, facet: str, token: Token) -> bool:
        """Whether one more thing is said of the same node, as in "Slack message", and not of another."""
        if not (self.abilities or self.facets):
            return True
        is_adjacent = not token.lead - {"call", "calls", "s"} and not self.has_noun
        if facet == "does":
            is_implied = token.value == "call_http" and bool(
                self.facets.keys() & {"host", "scheme", "method"}
            )
            is_carried = (
                is_adjacent or (token.follows("for", "as") and token.value in _CARRIERS)
            ) and token.value in (
                *_CARRIERS,
                "call_http",
                "act_as_agent",
                "start_on_webhook",
                "start_on_form",
                "start_on_chat",
            )
            return token.value in self.abilities or (not self.abilities and (is_implied or is_carried))
        if facet in self.facets or facet in ("type", "name"):
            return False
        if facet == "service":
            is_linked = token.follows("on", "via", "to", "in", "into", "from") or (
                token.follows("with", "using")
                and set(self.abilities) <= {"send_email", "send_message", "send_sms"}
            )
            return (
                bool(self.abilities)
                and set(self.abilities) <= set(_CARRIERS)
                and is_linked
                and self.abilities != ["call_model"]
            )
        if facet == "model":
            return set(self.abilities) <= {"call_model", "act_as_agent", "embed_text"} and (
                bool(self.abilities) or is_adjacent
            )
        return facet == "secret" or (set(self.abilities) <= {"call_http"} and "service" not in self.facets)

    def criterion(self) -> Criterion:
        abilities, verb, is_named = (
            list(self.abilities),
            self.verb,
            bool(self.facets.keys() & {"service", "model"}),
        )
        if is_named:  # the service says all that "model", "API" or "database" would
            abilities = [
                each
                for each in abilities
                if each
                not in (
                    "call_model",
                    "call_http",
                    "use_database",
                    "use_spreadsheet",
                    "start_on_chat",
                    "start_on_form",
                    "start_on_webhook",
                )
            ]
            verb = "start" if {"start_on_webhook", "start_on_form"} & set(self.abilities) else verb
        if is_named and verb == "write" and abilities == ["embed_text"]:  # they are stored in the service
            abilities = []
        if self.facets.keys() & {"host", "scheme"} and abilities == ["call_http"]:
            abilities = []
        if verb == "start":
            abilities = [] if is_named else [_STARTS.get(each, each) for each in abilities]
            verb = "" if abilities and all(each.startswith("start") for each in abilities) else verb
        elif abilities == ["send_email"] and verb in ("read", "use", "delete"):
            return both(is_("does", "use_email"), self._rest(verb, ["start"]))
        elif abilities == ["send_message"] and is_named:
            abilities = ["send_message", "send_email"] if verb in ("", "write") else []
        stores = {"use_database", "use_spreadsheet", "use_file_storage", "search_knowledge"}
        if verb != "start" and not ("service" in self.facets or stores & set(abilities)):
            verb = ""
        return both(is_("does", *abilities) if abilities else None, self._rest(verb, []))

    def _rest(self, verb: str, with_reading: list[str]) -> Criterion:
        acts = None if verb in ("", "use") else is_("does", verb, *(with_reading if verb == "read" else ()))
        return both(*(any_of(*each) for each in self.facets.values()), acts, *self.qualities)


def starts_a_phrase(stream: Stream, ahead: int = 0) -> bool:
    return stream.at(*VERBS, *NOUNS, *QUALITIES, ahead=ahead) or _is_a_kind(stream, ahead)


def _is_a_kind(stream: Stream, ahead: int = 0) -> bool:
    """Whether unknown words stand where only a node can: "with a credit check", "a Kafka step", "use Kafka"."""
    token = stream.peek(ahead)
    if token.symbol != "unknown" or len(token.text.split()) > _MOST_WORDS_OF_A_KIND:
        return False
    if stream.at("nodes", ahead=ahead + 1) and not stream.peek(ahead + 1).lead:
        return True
    is_had = token.follows(*HAVING, "with") or (
        stream.place + ahead > 0 and stream.at("not", "or", "and", ahead=ahead - 1)
    )
    is_whole = stream.at("end", "and", "or", "but", "comma", "not", "after", "before", ahead=ahead + 1)
    return is_had and is_whole and (token.follows("a", "an") or token.text[0].isupper())


def phrase(stream: Stream, verb: str = "", *, is_denied: bool = False) -> tuple[Criterion, str] | None:
    """The condition, and its verb. `verb` is that of the phrase before it in a list."""
    first = stream.peek()
    if (simple := _simple(stream, verb)) is None:
        return None
    ways = [simple.criterion()]
    while (
        stream.at("or") and starts_a_phrase(stream, 1) and not (is_denied and stream.peek(1).follows(*HAVING))
    ):
        place = stream.place
        stream.take("or")
        if (other := _simple(stream, "" if stream.peek().follows(*HAVING) else simple.verb)) is None:
            stream.place = place
            break
        ways.append(other.criterion())
    found = any_of(*ways)
    is_a_source = (
        first.follows("from", "result", "results", "response") or stream.peek(-1).symbol == "outputs"
    )
    while more := _quality(stream, is_an_act=bool(simple.verb) or first.follows(*HAVING[:3])) or order(
        stream, is_a_source=is_a_source
    ):
        found, is_a_source = both(found, more), False
    return found, simple.verb


def _simple(stream: Stream, verb: str) -> Simple | None:
    place, simple = stream.place, Simple(verb)
    if stream.peek().follows("use", "uses", "using", "involve", "involving"):
        simple.verb = "use"
    if token := stream.take(*VERBS):
        acts = {"send": "write", "alter": "delete" if token.value == "removed" else "write"}
        simple.verb = acts.get(token.symbol, token.symbol)
        stream.take("directly")
        if stream.take("outputs", "inputs") and not stream.peek().follows("to", "into", "in"):
            simple.verb = ""
    while _extend(stream, simple):
        pass
    if token and token.symbol == "start" and simple.is_empty:
        return simple
    if token and token.text.lower() in ("notify", "notifies") and simple.is_empty:
        return Simple(abilities=["send_message", "send_email"])
    if simple.is_empty or (token and simple.verb != "start" and not (simple.abilities or simple.facets)):
        stream.place = place
        return None
    return simple


def _extend(stream: Stream, simple: Simple) -> bool:  # noqa: C901, PLR0911
    """Takes one more token that is about the same node, if there is one."""
    token = stream.peek()
    if (
        token.symbol == "or"
        and simple.last
        and not stream.peek(1).lead - {"a", "an", "to", "the"}
        and not simple.has_noun
    ):
        other = _facet(stream, 1)
        if other and other[0] == simple.last and (simple.last != "does" or simple.verb == "start"):
            stream.place += 2
            _note(simple, stream.peek(-1), *other)
            return True
    if token.symbol == "nodes":
        is_its_noun = not simple.has_noun and (simple.is_empty or not token.lead - {"call", "type"})
        simple.has_noun |= is_its_noun
        return is_its_noun and stream.take("nodes") is not None
    if token.symbol in QUALITIES and (simple.is_empty or not token.lead) and not simple.has_noun:
        simple.qualities.append(_feature(token))
        return stream.take(token.symbol) is not None
    if (
        token.symbol == "start"
        and not simple.is_empty
        and not token.lead
        and token.text.lower().startswith("trigger")
    ):
        if stream.peek(1).follows("by", "from", "on", "when") and token.text.lower() == "triggered":
            return False
        simple.verb = "start"
        return stream.take("start") is not None
    is_passive = (
        token.symbol in ("send", "write", "read") and token.follows(*_PASSIVE) and not simple.is_empty
    )
    if is_passive and not starts_a_phrase(stream, 1):  # as in "where is an email sent"
        simple.verb = "read" if token.symbol == "read" else "write"
        return stream.take(token.symbol) is not None
    if token.symbol == "instead_of_https" and "scheme" in simple.facets:
        return stream.take(token.symbol) is not None
    if token.symbol == "named":
        return _named(stream, simple)
    if token.symbol == "attribute":
        return _attribute(stream, simple)
    if token.symbol == "through" and stream.at("thing", ahead=1) and set(simple.abilities) & set(_CARRIERS):
        stream.place += 2
        _note(simple, stream.peek(-1), *stream.peek(-1).value)
        return True
    if (found := _facet(stream)) and simple.admits(found[0], token):
        stream.place += 1
        _note(simple, token, *found)
        return True
    return False


def _facet(stream: Stream, ahead: int = 0) -> tuple[str, Criterion] | None:
    token = stream.peek(ahead)
    match token.symbol:
        case "thing":
            return token.value  # type: ignore[no-any-return]
        case "does" | "scheme" | "method":
            return token.symbol, is_(token.symbol, token.value)
        case "node" if token.value:
            return "name", is_("name", *token.value)
        case "node" | "quoted":
            return "name", Like(like=token.value or token.text.strip("\"'“”`"))
    return ("name", Like(like=token.text)) if _is_a_kind(stream, ahead) else None


def _note(simple: Simple, token: Token, facet: str, criterion: Criterion) -> None:
    simple.last = facet
    if facet != "does":
        simple.facets.setdefault(facet, []).append(criterion)
    elif token.value not in simple.abilities:
        simple.abilities.append(token.value)


def _named(stream: Stream, simple: Simple) -> bool:
    if stream.at("unknown", "quoted", "node", "thing", "does", ahead=1) and simple.has_noun:
        name = stream.peek(1)
        stream.place += 2
        simple.facets["name"] = [Is(attribute="name", contains=name.text.strip("\"'“”`")[:255] or name.text)]
        return True
    return stream.peek().text.lower() == "called" and not simple.is_empty and stream.take("named") is not None


def _attribute(stream: Stream, simple: Simple) -> bool:
    """A word such as "secret" or "model": beside a value it only says what that is."""
    token, value = stream.peek(), stream.peek(1)
    name = token.value
    is_next = not value.lead and value.symbol in ("unknown", "quoted", "thing", "node")
    if (
        is_next
        and name in ("secret", "model", "host")
        and not (value.symbol == "thing" and value.value[0] == name)
    ):
        if value.symbol == "unknown" and value.text.islower() and value.text.isalpha():
            return False
        simple.facets[name] = [Is(attribute=name, contains=value.text.strip("\"'“”`")[:255] or value.text)]
        stream.place += 1
    elif name == "secret" and simple.last in ("service", "name") and not token.lead:
        del simple.facets[simple.last]  # as in "the Slack credential"
        simple.facets[name] = [Is(attribute=name, contains=stream.peek(-1).text.replace(" ", "")[:255])]
    elif is_next or (simple.last and not token.lead) or (name == "host" and "call_http" in simple.abilities):
        pass
    elif name == "model" and not (simple.abilities or simple.facets):
        _note(simple, Token("does", 0, 0, "call_model"), "does", ANY_NODE)
    elif name in ("secret", "host") and simple.admits(name, token):
        simple.facets[name] = [Is(attribute=name)]
    elif name == "service" and simple.is_empty and token.follows("external", "outside", "third", "remote"):
        simple.abilities.append("call_http")
    else:
        return False
    stream.place += 1
    return True


def _feature(token: Token) -> Criterion:
    if token.value == "edges":
        return NoneOf(none=[Has(has="incoming"), Has(has="outgoing")])
    feature = is_("feature", token.value)
    return feature if token.symbol == "feature" else denied(feature)


def _quality(stream: Stream, *, is_an_act: bool) -> Criterion | None:
    """As in "with no retries", "that is disabled" or "that does not use gpt-4o"."""
    ahead = int(stream.at("not"))
    token, other = stream.peek(ahead), _facet(stream, 1)
    if stream.peek().text.lower() in ("other than", "except") and other and other[0] in ("model", "host"):
        stream.place += 2
        return both(Is(attribute="model" if other[0] == "model" else "host"), denied(other[1]))
    if stream.at("finally") and not starts_a_phrase(stream, 1):
        stream.place += 1
        return LAST
    if token.symbol in QUALITIES:
        # "Sends email without error handling" is said of the workflow.
        if is_an_act and token.value == "error_handling":
            return None
        ways = [_feature(token)]
        stream.place += ahead + 1
        while stream.at("or") and stream.at(*QUALITIES, ahead=1):
            ways.append(_feature(stream.peek(1)))
            stream.place += 2
        if stream.at("ran", "runs") and stream.peek().value == "failed" and token.value == "retries":
            stream.place += 1
        return denied(any_of(*ways)) if ahead else any_of(*ways)
    is_about_it = stream.peek().follows("that", "which") and not is_an_act
    if ahead and is_about_it and (found := _facet(stream, 1)) and found[0] in _SETTINGS:
        stream.place += 2
        return denied(found[1])
    return None


def order(stream: Stream, *, is_a_source: bool = False) -> Criterion | None:
    place, unread = stream.place, len(stream.unread)
    if found := _placed(stream, is_a_source=is_a_source):
        return found
    stream.place = place
    if found := _unaccompanied(stream):
        return found
    stream.place = place
    del stream.unread[unread:]
    return None


def _placed(stream: Stream, *, is_a_source: bool) -> Criterion | None:
    is_denied, is_direct = stream.take("not"), stream.take("directly")
    is_direct = is_direct or (stream.peek().follows("just") and stream.peek()) or None
    is_its_output = stream.take("outputs")
    is_passed_on = stream.at("send", "write") and stream.peek(1).follows("to", "into", "in", "on")
    if is_passed_on and (is_its_output or stream.peek().follows(*_PASSIVE)):
        is_its_output = stream.take("send", "write")
    word = stream.take("after", "before")
    if not (
        word
        or (stream.peek().follows("to", "into") and is_a_source)
        or (is_its_output and stream.peek().follows("to", "into", "in", "on"))
    ):
        return None
    is_direct = stream.take("directly") or is_direct
    if (other := phrase(stream)) is None:
        return None
    is_direct = is_direct or (stream.at("end", ahead=1) and stream.take("directly")) or None
    relation = Has(
        has="earlier" if word and word.symbol == "after" else "later",
        where=unless_any(other[0]),
        within=1 if is_direct else None,
        avoiding=_avoided(stream),
    )
    return denied(relation) if is_denied else relation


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
    if not (is_denied or stream.peek().follows("with")) or (other := _simple(stream, "")) is None:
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
