"""Reads a question into a plan. It is a pure function, and every word is either used or reported."""

import re
from dataclasses import dataclass, field, replace

from pydantic import ValidationError

from edgewise.models.queries import Mention, Plan
from edgewise.models.selections import Has, Selection, all_of, any_of, is_
from edgewise_core.values import JsonObject
from edgewise_graphrag.planning import subjects
from edgewise_graphrag.planning.background import Background, KnownWorkflow
from edgewise_graphrag.planning.bounds import view_of
from edgewise_graphrag.planning.stream import Stream
from edgewise_graphrag.planning.tagging import Token, tokens_of
from edgewise_graphrag.planning.walks import walk_in
from edgewise_graphrag.planning.workflow_clauses import CALLING, workflow_named

MOST_WORDS = 80
_RANKINGS = ("most", "biggest", "slowest", "costliest", "busiest", "latest", "newest")
_LOGIC = (
    "not",
    "quantity",
    "number",
    "after",
    "before",
    "time",
    "version",
    "author",
    "how_many",
    "top",
    *_RANKINGS[:5],
)
"""A search by meaning cannot apply these."""
_FACTS = (
    "thing",
    "does",
    "scheme",
    "method",
    "feature",
    "no_feature",
    "change",
    "changes",
    "ran",
    "live",
    "published",
    "workflow",
)
_ASKS = re.compile(
    r"\W*(?:wh\w+|how|is|are|do|does|did|has|have|was|were|any\w*|show|list|find|give|count|compare|tell)\b|.*\?",
    re.IGNORECASE | re.DOTALL,
)
_PAST = re.compile(r"\b(?:was|were|did|had|as of|as at|\w+ed)\b", re.IGNORECASE)
_A_FEW = 5
_MOST_MENTIONS = 10


@dataclass(slots=True)
class Reading:
    plan: Plan
    unread: list[str] = field(default_factory=list)
    """If there are any, the plan is only the nearest, and no answer."""
    unapplied: list[str] | None = None
    """For a search that may be taken for an exact answer: the words of logic that it cannot apply."""
    nearest: Plan | None = None
    """For such a search: the exact plan of the words that were understood."""


def read(question: str, background: Background) -> Reading:
    tokens = tokens_of(question, background)
    if not background.here and (token := _place_among(tokens)):
        rest = re.sub(r"^(?:'s)? ?(?:workflow\b|flow\b)?", " ", question[token.end :])
        before = re.sub(
            r"\b(?:(?:in|of|for|within|to) )?(?:the )?(?:workflow )?$",
            "",
            question[: token.start],
            flags=re.IGNORECASE,
        )
        reading = _read(f"{before}{rest}".strip(" ,"), replace(background, here=token.value[0], workflows={}))
        for plan in filter(None, (reading.plan, reading.nearest)):
            plan.workflow_id = token.value[0].id
        return reading
    return _read(question, background, tokens)


def _place_among(tokens: list[Token]) -> Token | None:
    """The one workflow that the question is put to, as in "which branch of Refunds was never taken"."""
    named = [token for token in tokens if token.symbol == "workflow"]
    if len(named) != 1 or len(named[0].value) != 1 or len(tokens) < 3:  # noqa: PLR2004
        return None
    token, following = named[0], tokens[tokens.index(named[0]) + 1 :]
    symbols = {each.symbol for each in tokens}
    if "field" not in symbols and symbols & {"affected", "duplicates", "callers", "depends"}:
        return None
    is_called = token.follows(*CALLING) or (tokens[-1].follows(*CALLING) and tokens[0].symbol != "attribute")
    asks_for_workflows = any(each.symbol == "workflows" and each is not following[0] for each in tokens)
    return None if is_called or (asks_for_workflows and "field" not in symbols) else token


def _read(question: str, background: Background, tokens: list[Token] | None = None) -> Reading:
    tokens = tokens or tokens_of(question, background)
    view, timeless = _view(question, tokens, background)
    walk = walk_in(timeless, background)
    is_of_a_field = any(token.symbol == "field" for token in tokens)
    is_definite = (
        not re.search(r"\ban?\b", timeless[1:])
        or any(re.search(r"\ban?\b", each.text) for each in walk.plan.mentions)
        if walk
        else False
    )
    if walk and walk.is_named and background.here and not is_of_a_field and is_definite:
        return Reading(_finished(walk.plan, view))
    exact, unread = _exactly(question, tokens, background)
    is_by_name = any(token.symbol == "node" for token in tokens) and not any(
        token.symbol == "workflows" for token in tokens
    )
    if exact and not unread and not (walk and walk.is_named and is_by_name and not is_of_a_field):
        return Reading(exact)
    if walk and (walk.is_named or not any(token.symbol == "workflows" for token in tokens)):
        return Reading(_finished(walk.plan, view))

    nearest = exact if exact and exact.select and (exact.select.where or exact.select.top) else None
    search = _finished(Plan(), view if "version" in view or "as of" in question.lower() else {})
    is_framed = _is_framed(question, tokens, background)
    logic = [
        token.text
        for token in tokens
        if token.symbol in _LOGIC
        and not (token.symbol in ("time", "version") and (search.version or search.until))
    ]
    names = [
        token for token in unread if not background.here and token.start and re.search(r"\b[A-Z]", token.text)
    ]
    if (
        is_framed
        and unread
        and (logic or names or any(token.symbol in ("who", "when") for token in tokens[:1]))
    ):
        return Reading(
            nearest or search, [token.text for token in sorted(unread, key=lambda token: token.start)]
        )
    if background.here:
        search.mentions = [Mention(text=token.text) for token in tokens if token.symbol == "node"][
            :_MOST_MENTIONS
        ]
    is_doubtful = bool(logic) or (is_framed and not background.here)
    return Reading(search, unapplied=logic if is_doubtful else None, nearest=nearest if is_framed else None)


def _finished(plan: Plan, view: JsonObject) -> Plan:
    return plan.model_copy(update={"read_by": "builtin", **view})


def _view(question: str, tokens: list[Token], background: Background) -> tuple[JsonObject, str]:
    """The state that a time or a version asks for, and the question without it."""
    times = [token for token in tokens if token.symbol in ("time", "version")]
    if len(times) != 1 or (times[0].symbol == "time" and not _PAST.search(question)):
        return {}, question
    view = view_of(times[0].value, background.now)
    if not view or ("version" in view and not background.here):
        return {}, question
    return view, question[: times[0].start] + question[times[0].end :]


def _is_framed(question: str, tokens: list[Token], background: Background) -> bool:
    """Whether it asks for exactly the members of a set, and not for the place where something is done."""
    opening = next(
        (token for token in tokens[:3] if token.symbol in ("unknown", *subjects.HEADS)), tokens[-1]
    )
    asks = _ASKS.match(question) is not None
    if tokens[0].symbol in ("how_many", "when") or (
        tokens[0].symbol == "who"
        and any(token.symbol in ("change", "published", "alter") for token in tokens)
    ):
        return True
    if (
        opening.symbol in subjects.HEADS
        and (asks or not opening.lead)
        and not opening.follows("where", "a", "an")
    ):
        return not background.here or opening.symbol != "nodes" or opening.text.endswith("s")
    known, strange = (sum(token.symbol in symbols for token in tokens) for symbols in (_FACTS, ("unknown",)))
    is_of_a_change = tokens[0].symbol in ("change", "live") and tokens[0].follows("what")
    return asks and (is_of_a_change or (not background.here and known >= strange))


def _exactly(question: str, tokens: list[Token], background: Background) -> tuple[Plan | None, list[Token]]:
    """The plan of the tokens that fit the grammar, and those that do not."""
    symbols = {token.symbol for token in tokens}
    if (
        not (_ASKS.match(question) or symbols & {"workflows", "changes", "runs", "not", "quantity"})
        or len(tokens) < 2
    ):
        return None, tokens[:-1]
    tokens, count = _without_the_count(_in_context(question, tokens))
    stream = Stream(tokens, is_of_one_workflow=background.here is not None)
    asked, head = stream.extract("how_many", "when"), None
    try:
        head = subjects.head_of(stream)
        selection = _selection(stream, head, asked, background.here)
        if (
            stream.top
            and stream.top.count
            and (
                count
                or (head and head.text.endswith("s") and selection.of in ("workflows", "nodes", "edges"))
            )
        ):
            stream.top.count = min(max(int(count.value), 1), 1000) if count else _A_FEW
        elif stream.top and count:
            stream.top.count = min(max(int(count.value), 1), 1000)
        elif count:
            stream.unread.append(count)
        plan = Plan(
            select=Selection(of=selection.of, where=selection.where, top=stream.top, tally=selection.tally)
        )
    except ValidationError:  # the words were read, but what they ask cannot be said of that set
        return None, tokens[:-1]
    unread = stream.unread
    view, _ = _view(question, tokens, background)
    if view and (times := [token for token in unread if token.symbol in ("time", "version")]):
        unread.remove(times[0])
    else:
        view = {}
    if selection.of == "changes":
        parts = {"nodes": "entities", "edges": "edges", "branches": "edges"}
        is_of_a_node = any(isinstance(part, Has) and part.has == "nodes" for _, part in selection.parts())
        view["asks_for"] = parts.get(head.symbol if head else "", "entities" if is_of_a_node else None)
    return _finished(_as_published(plan, tokens), view), unread


def _as_published(plan: Plan, tokens: list[Token]) -> Plan:
    """What a live workflow does is what its published version does."""
    parts = [part for _, part in plan.select.parts()] if plan.select else []
    is_of_nodes = any(isinstance(part, Has) and part.has in ("nodes", "callees") for part in parts)
    is_denied = any(
        token.symbol in ("not", "or") and after.symbol in ("live", "published")
        for token, after in zip(tokens, tokens[1:], strict=False)
    )
    is_of_history = any(isinstance(part, Has) and part.has == "changes" for part in parts)
    plan.live = is_of_nodes and is_("state", "live", "ahead") in parts and not (is_denied or is_of_history)
    return plan


def _in_context(question: str, tokens: list[Token]) -> list[Token]:
    """Settles the words that have two meanings, and puts an opening "after X," last."""
    is_past = re.search(r"\b(?:did|last|who)\b", question, re.IGNORECASE) is not None
    settled: list[Token] = []
    lead: frozenset[str] = frozenset()
    for place, original in enumerate(tokens):
        token = replace(original, lead=original.lead | lead)
        following, lead = tokens[min(place + 1, len(tokens) - 1)], frozenset()
        acts_on = following.symbol in (
            "does",
            "thing",
            "after",
            "before",
            "directly",
            "start",
            "scheme",
            "only",
            "afterwards",
            "beforehand",
        )
        acts_on |= following.symbol in ("quantity", "number", "most", "not") and tokens[
            min(place + 2, len(tokens) - 1)
        ].symbol in ("does", "thing", "feature")
        is_a_noun = token.follows("of", "the") or (
            bool(settled) and settled[-1].symbol in ("how_many", "ran", "number")
        )
        if token.symbol == "runs" and token.text.lower() in ("run", "runs") and acts_on and not is_a_noun:
            lead = token.lead | {"run"}
        elif (
            token.symbol == "if"
            and following.symbol != "unknown"
            and token.follows("know", "see", "me", "wonder")
        ) or (
            token.symbol == "who"
            and not any(
                each.symbol in ("change", "alter", "changes", "published", "ran", "runs") for each in tokens
            )
        ):
            lead = token.lead
        elif token.symbol == "alter" and (
            is_past
            and not (following.symbol == "thing" and not following.lead - {"to", "from", "rows", "data"})
        ):
            settled.append(replace(token, symbol="change"))
        elif (token.symbol == "start" and is_past and any(each.symbol == "runs" for each in tokens)) or (token.symbol == "ran" and token.text.lower() in ("executed", "reached", "fired") and acts_on):
            lead = token.lead
        else:
            settled.append(token)
    commas = [place for place, token in enumerate(settled) if token.symbol == "comma"]
    if settled[0].symbol in ("after", "before") and settled[0].start == 0 and commas:
        return [*settled[commas[0] + 1 : -1], *settled[: commas[0]], settled[-1]]
    return settled


def _without_the_count(tokens: list[Token]) -> tuple[list[Token], Token | None]:
    """The 3 of "the top 3", "the three biggest" and "which three workflows have the most"."""
    symbols = [token.symbol for token in tokens]
    if not set(symbols) & {"top", *_RANKINGS}:
        return tokens, None
    for place, token in enumerate(tokens[:-1]):
        is_beside = symbols[place + 1] in (*_RANKINGS, "workflows") or (
            place > 0 and symbols[place - 1] in ("top", "latest", "biggest")
        )
        if token.symbol == "number" and (is_beside or place == 0):
            return [each for each in tokens if each is not token and each.symbol != "top"], token
    return tokens, None


def _selection(
    stream: Stream, head: Token | None, asked: list[Token], here: KnownWorkflow | None
) -> Selection:
    kind = head.symbol if head else ""
    if (
        (stream.has("field") and kind != "workflows")
        or kind in ("fields", "inputs")
        or (
            stream.has("field", "outputs")
            and stream.has("goes", "origin", "before", "send")
            and (kind == "outputs" or stream.has("field"))
        )
    ):
        named = stream.extract("workflow")
        place = workflow_named(named[0]) if named else is_("workflow", here.id) if here else None
        return subjects.lineage(stream, head, place)
    if stream.has("affected"):
        return _impact(stream, here)
    if here and not stream.has("workflow") and (calls := _calls_here(stream, here)):
        return calls
    if head and kind == "attribute" and not stream.has("change"):
        return subjects.values(stream, head)
    is_of_each = kind in ("nodes", "edges", "branches") and stream.has("not", "most", "quantity")
    if kind != "workflows":
        if stream.has("change", "changes") and not is_of_each:
            return subjects.happenings(stream, "changes", head)
        if stream.has("unpublished") and here:
            return subjects.happenings(stream, "changes", head)
        if stream.has("published", "live") and (
            kind == "versions" or not stream.has("thing", "does", "nodes")
        ):
            if (
                not stream.has("who", "time", "author", "latest", "version", "live")
                and not asked
                and kind != "versions"
            ):
                stream.tokens = [
                    replace(each, symbol="live") if each.symbol == "published" else each
                    for each in stream.tokens
                ]
            return subjects.happenings(stream, "publications", head)
        is_counted = (
            stream.has("ran")
            and not head
            and (asked or stream.has("who") or here)
            and not stream.has("thing", "does", "node")
        )
        if (
            kind == "runs"
            and not (stream.has("figure") and head and head.text.lower() == "run" and here)
            and not (here is None and stream.has("most") and not stream.has("figure"))
        ) or is_counted:
            return subjects.happenings(stream, "runs", head)
    if head and kind in ("edges", "branches"):
        return subjects.edges(stream, head)
    if stream.has("mismatch") and not head:
        return subjects.edges(stream, Token("edges", 0, 0))
    if kind != "workflows":
        trial = replace(stream, tokens=list(stream.tokens), unread=[])
        if (found := subjects.nodes(trial, head)) and not (
            trial.unread and not (head and head.follows("which", "what"))
        ):
            stream.unread, stream.top = trial.unread, trial.top
            return found
        if head and head.follows("which", "what") and kind == "nodes":
            stream.unread.append(head)
        elif stream.at("after", "before"):  # nothing is said of what comes there
            stream.pass_over()
    return subjects.workflows(stream)


def _impact(stream: Stream, here: KnownWorkflow | None) -> Selection:
    """What is affected by a change of something is whatever uses it, however indirectly."""
    stream.extract("affected", "if", "alter", "change", "changes", "outage", "comma", "workflows", "other")
    stream.tokens = [token for token in stream.tokens if (token.symbol, token.value) != ("ran", "failed")]
    if named := stream.extract("workflow"):
        changed = is_("workflow", *(each.id for token in named for each in token.value))
        stream.extract("or", "and")
        return Selection(
            of="workflows", where=all_of(Has(has="callees", where=changed), subjects.workflows(stream).where)
        )
    if here and stream.at("end"):
        return Selection(of="workflows", where=Has(has="callees", where=is_("workflow", here.id)))
    using = subjects.workflows(stream).where
    if using is None:
        stream.unread.append(Token("affected", 0, 0, text="affected"))
        return Selection(of="workflows")
    return Selection(of="workflows", where=using if here else any_of(using, Has(has="callees", where=using)))


def _calls_here(stream: Stream, here: KnownWorkflow) -> Selection | None:
    """As in "who calls this workflow", "what does it call" and "are there copies of it"."""
    symbols, this = (
        {token.symbol for token in stream.tokens} - {"workflows", "other", "end"},
        is_("workflow", here.id),
    )
    said = [token for token in stream.tokens if token.follows(*CALLING[:3], "invoke", "invokes")]
    relation = None
    if symbols == {"duplicates"}:
        relation = Has(has="duplicates", where=this)
    elif symbols in ({"callers"}, {"depends"}) or (not symbols and said):
        is_its_own = any(token.follows("does") for token in stream.tokens)
        relation = Has(has="callers" if is_its_own else "callees", where=this)
    return Selection(of="workflows", where=relation) if relation else None
