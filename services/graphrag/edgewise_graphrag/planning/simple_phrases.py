"""The grammar of the words that name one kind of node: [verb] {adjective | thing | "step"}."""

from dataclasses import dataclass, field

from edgewise.models.selections import Criterion, Has, Is, Like, NoneMet, all_of, any_of, is_
from edgewise_graphrag.planning.lexicon import words
from edgewise_graphrag.planning.stream import Stream, Token

VERBS = ("start", "send", "write", "read", "alter")
NOUNS = ("thing", "does", "scheme", "method", "node", "quoted", "attribute", "nodes", "named")
QUALITIES = ("feature", "no_feature", "limit")
ANY_NODE = NoneMet(none=[])
"""Stands for a bare "step"."""
FIRST = Has(has="earlier", where=is_("does", "start"), within=1)
PASSIVE = ("is", "are", "get", "gets", "be", "being")
HAVING = words("use uses using have has having contain contains include includes call calls")
_REACHING = words(
    "use uses using call calls calling talk talks hit hits integrate integrates connect connects"
)
_OF_A_REQUEST = words("host scheme method")
_CARRIERS = words("send_email send_message send_sms use_database use_spreadsheet use_file_storage")
_CARRIERS += words("search_knowledge remember embed_text call_model")
"""What a service may be named for, as in "a message on Slack"."""
_AFTER_A_SERVICE = words("call_http run_code act_as_agent start_on_webhook start_on_form start_on_chat")
_SAID_BY_A_SERVICE = words("call_model call_http use_database use_spreadsheet")
_SAID_BY_A_SERVICE += words("start_on_chat start_on_form start_on_webhook")
"""The "database" of "a Postgres database" adds nothing."""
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
        if isinstance(criterion, NoneMet) and len(criterion.none) == 1
        else NoneMet(none=[criterion])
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
    is_a_source: bool = False
    """As the model is in "send the output of the model to Slack"."""
    service: str = ""
    """As it was typed."""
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
            is_implied = token.value == "call_http" and not self.facets.keys().isdisjoint(_OF_A_REQUEST)
            is_its_purpose = token.follows("for", "as") and token.value in _CARRIERS
            is_carried = is_its_purpose or (is_adjacent and token.value in (*_CARRIERS, *_AFTER_A_SERVICE))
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
        abilities, verb = list(self.abilities), self.verb
        if self.service and abilities == ["call_http"]:  # "the GitHub API" may also be called by its address
            by_address = Is(attribute="host", contains=self.service.replace(" ", "").lower())
            return any_of(self._rest("", []), both(by_address, *self.qualities))
        if is_named := bool(self.facets.keys() & {"service", "model"}):
            abilities = [each for each in abilities if each not in _SAID_BY_A_SERVICE]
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
    """Whether unknown words stand where only a node can, as in "with a credit check" or "a Kafka step"."""
    token = stream.peek(ahead)
    if token.symbol != "unknown" or len(token.text.split()) > _MOST_WORDS_OF_A_KIND:
        return False
    if stream.at("nodes", ahead=ahead + 1) and not stream.peek(ahead + 1).lead:
        return True
    is_had = token.follows(*HAVING, "with") or (
        stream.place + ahead > 0 and stream.at("not", "or", "and", ahead=ahead - 1)
    )
    is_whole = stream.at("end", "and", "or", "but", "comma", "not", "after", "before", ahead=ahead + 1)
    is_reached = token.follows(*_REACHING) or (
        token.follows("to", "on", "from", "in") and stream.at(*VERBS, ahead=ahead - 1)
    )
    is_a_name = " " not in token.text and not (token.follows("the") or stream.is_of_one_workflow)
    if stream.is_of_a_field and token.follows("the", "a", "an") and token.follows("to", "into", "in", "by"):
        return is_whole
    return is_whole and (
        (is_had and (token.follows("a", "an") or token.text[0].isupper())) or (is_reached and is_a_name)
    )


def simple_at(stream: Stream, verb: str) -> Simple | None:
    place, simple = stream.place, Simple(verb)
    if stream.peek().follows("use", "uses", "using", "involve", "involving"):
        simple.verb = "use"
    if token := stream.take(*VERBS):
        acts = {"send": "write", "alter": "delete" if token.value == "removed" else "write"}
        simple.verb = acts.get(token.symbol, token.symbol)
        stream.take("directly")
        if stream.take("outputs", "inputs") and not stream.peek().follows("to", "into", "in"):
            simple.verb = ""
    simple.is_a_source = stream.at("outputs", ahead=-1) or stream.peek().follows(
        "from", "result", "results", "response"
    )
    while _extend(stream, simple):
        pass
    is_a_step = bool(
        {"call_model", "run_code", "decide", "loop", "wait", "wait_for_person"} & set(simple.abilities)
    )
    if token and token.symbol == "start" and is_a_step:  # it starts no run, so it is the first after that
        simple.verb = ""
        simple.qualities.append(FIRST)
    if token and token.symbol == "start" and simple.is_empty:
        return simple
    if token and token.text.lower() in ("notify", "notifies") and simple.is_empty:
        return Simple(abilities=["send_message", "send_email"])
    if simple.is_empty or (token and simple.verb != "start" and not (simple.abilities or simple.facets)):
        stream.place = place
        return None
    return simple


def _extend(stream: Stream, simple: Simple) -> bool:
    """Takes one more token that is about the same node, if there is one."""
    token = stream.peek()
    if (
        token.symbol == "or"
        and simple.last
        and not stream.peek(1).lead - {"a", "an", "to", "the"}
        and not simple.has_noun
    ):
        other = facet_at(stream, 1)
        if other and other[0] == simple.last and (simple.last != "does" or simple.verb == "start"):
            stream.place += 2
            _note(simple, stream.peek(-1), *other)
            return True
    if token.symbol == "nodes":
        is_its_noun = not simple.has_noun and (simple.is_empty or not token.lead - {"call", "type"})
        simple.has_noun |= is_its_noun
        return is_its_noun and stream.take("nodes") is not None
    if token.symbol in QUALITIES and (simple.is_empty or not token.lead) and not simple.has_noun:
        simple.qualities.append(feature_of(token))
        return stream.take(token.symbol) is not None
    if (
        token.symbol == "start"
        and not simple.is_empty
        and (not token.lead or token.follows("as"))
        and token.text.lower().startswith("trigger")
    ):
        if stream.peek(1).follows("by", "from", "on", "when") and token.text.lower() == "triggered":
            return False
        simple.verb = "start"
        return stream.take("start") is not None
    is_passive = token.symbol in ("send", "write", "read") and token.follows(*PASSIVE) and not simple.is_empty
    if is_passive and (
        stream.at("scheme", ahead=1) or not starts_a_phrase(stream, 1)
    ):  # as in "where is an email sent"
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
    is_of_the_workflow = token.follows("uses", "calls", "has") and stream.at("quantity", "number", ahead=-2)
    if simple.has_noun and is_of_the_workflow:  # as in "one with 12 steps that uses Slack"
        return False
    if (found := facet_at(stream)) and simple.admits(found[0], token):
        stream.place += 1
        _note(simple, token, *found)
        return True
    return False


def facet_at(stream: Stream, ahead: int = 0) -> tuple[str, Criterion] | None:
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
    simple.service = token.text if facet == "service" else simple.service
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


def feature_of(token: Token) -> Criterion:
    if token.symbol == "limit":
        return token.value  # type: ignore[no-any-return]
    if token.value == "edges":
        return NoneMet(none=[Has(has="incoming"), Has(has="outgoing")])
    feature = is_("feature", token.value)
    return feature if token.symbol == "feature" else denied(feature)
