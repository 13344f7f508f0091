"""Reads a question into a plan. It is a pure function, and every word is either used or reported."""

import re
from dataclasses import dataclass, field, replace

from edgewise.models.queries import Mention, Plan
from edgewise.models.selections import EVENTS, Like
from edgewise_core.values import JsonObject
from edgewise_graphrag.planning.asides import OPENERS, restatements
from edgewise_graphrag.planning.background import Background, KnownWorkflow
from edgewise_graphrag.planning.bounds import view_of
from edgewise_graphrag.planning.grammar import selection_in
from edgewise_graphrag.planning.lexicon import ARTICLES, CALLING, EXCEPTING, words, words_of
from edgewise_graphrag.planning.names import phrases
from edgewise_graphrag.planning.sharing import marks_of_sharing
from edgewise_graphrag.planning.stream import Token
from edgewise_graphrag.planning.subjects import HEADS
from edgewise_graphrag.planning.suppositions import supposed_in
from edgewise_graphrag.planning.tagging import tokens_of
from edgewise_graphrag.planning.walks import Walk, walk_in

MOST_WORDS = 80
_LOGIC = words("not quantity number after before time version author how_many top comparative consecutive")
_LOGIC += words("most biggest slowest costliest busiest")
"""A search by meaning cannot apply these."""
_RECORDS = words("change changes ran runs live published unpublished versions callers unused figure")
_RECORDS += words("latest finally beforehand runs author tag rollout same share")
_FACTS = words("thing does scheme method feature no_feature change changes ran live published workflow")
_ASKS = re.compile(
    rf"\W*(?:{OPENERS})\b|.*(?:\?|\b(?:list of|everything|anything) (?:that|which|with|using|all|every))",
    re.IGNORECASE | re.DOTALL,
)
_MOST_IN_A_NOTE = 7
"""A few tokens that all fit the grammar are a question in short, and more may be a description."""
_PAST = re.compile(r"\b(?:was|were|did|had|as of|as at|\w+ed)\b", re.IGNORECASE)
_LIKE_A_TIME = re.compile(
    r"\b(?:since|until|spring|summer|autumn|winter|weekend|fortnight|sprint)\b", re.IGNORECASE
)
_FOR_A_PLACE = re.compile(r"\bwhere\b|\b(?:which|what) (?:step|node|edge|part)\b", re.IGNORECASE)
"""The closest in meaning is what such a question asks for."""
_ARTICLE = re.compile(r"\ban?\b")
_BEFORE_A_NAME = re.compile(r"\b(?:(?:in|of|for|within|to) )?(?:the )?(?:workflow )?[\"'“]?$", re.IGNORECASE)
_AFTER_A_NAME = re.compile(r"^(?:'s)? ?(?:workflow\b|flow\b)?")
_MOST_MENTIONS = 10
_MOST_STRANGE = 2
"""With more unknown words, a question may be a description."""


@dataclass(slots=True)
class Reading:
    plan: Plan
    unread: list[str] = field(default_factory=list)
    """If there are any, the plan is only the nearest, and no answer."""
    cause: str = "not_understood"
    """The code of the warning about them."""
    unapplied: list[str] = field(default_factory=list)
    """For a search: the words of logic that it cannot apply."""
    nearest: Plan | None = None
    """For a search: the exact plan of the words that were understood."""
    is_a_guess: bool = False

    @property
    def is_exact(self) -> bool:
        """A walk from a node that is only described is a guess."""
        return self.plan.intent != "search" and not (self.unread or self.is_a_guess)

    @property
    def is_sure(self) -> bool:
        """It is exact, and has no words that are yet to be linked to a node."""
        parts = self.plan.select.parts() if self.plan.select else ()
        return self.is_exact and not any(isinstance(part, Like) for _, part in parts)


def read(question: str, background: Background) -> Reading:
    """The first way to put the question that is read to its last word, or else what is wrong with it."""
    tokens = tokens_of(question, background)
    if not background.here and _is_only_a_name(tokens):
        return Reading(_finished(Plan(), {}))
    if supposed := supposed_in(question, tokens, background):
        return Reading(*supposed)
    whole = _placed(question, tokens, background)
    for wording in () if whole.is_exact else restatements(question, tokens):
        reading = _placed(wording, tokens_of(wording, background), background)
        if reading.is_exact:
            return reading
        whole = reading if reading.unread and _ASKS.match(question) else whole
    return whole


def _is_only_a_name(tokens: list[Token]) -> bool:
    """Nothing is asked of it, so it is searched for."""
    is_a_name = len(tokens) == 2 and tokens[0].symbol in ("workflow", "node", "quoted")  # noqa: PLR2004
    return is_a_name and (tokens[0].lead | tokens[1].lead) <= set(ARTICLES)


def _placed(question: str, tokens: list[Token], background: Background) -> Reading:
    if background.here or not (name := _place_among(tokens)):
        return _read(question, tokens, background)
    rest = _BEFORE_A_NAME.sub("", question[: name.start]) + _AFTER_A_NAME.sub(" ", question[name.end :])
    rest, there = rest.strip(" ,:"), replace(background, here=name.value[0], workflows={})
    is_meant = name.follows("in", "of", "within") or not name.text.islower() or name.text[0] == '"'
    reading = _read(f"{rest}?", tokens_of(f"{rest}?", there), there)
    if reading.plan.intent == "search" and not (
        is_meant and (_ASKS.match(question) or name.follows("in", "of"))
    ):
        # A description has the name's words by chance.
        return _read(question, tokens_of(question, others := replace(background, workflows={})), others)
    for plan in filter(None, (reading.plan, reading.nearest)):
        plan.workflow_id = name.value[0].id
    return reading


def _place_among(tokens: list[Token]) -> Token | None:
    """The one workflow that the question is put to, as in "which branch of Refunds was never taken"."""
    named = [token for token in tokens if token.symbol == "workflow"]
    if len(named) != 1 or len(named[0].value) != 1 or marks_of_sharing(tokens):
        return None
    name, following = named[0], tokens[tokens.index(named[0]) + 1]
    if tokens[tokens.index(name) - 1].text.lower().startswith(EXCEPTING):
        return None
    is_called = name.follows(*CALLING) or (
        tokens[-1].follows(*CALLING, "used") and tokens[0].symbol != "attribute"
    )
    is_of_others = any(
        token.symbol in ("affected", "duplicates", "callers", "depends", "workflows")
        and token.text != "workflow"
        for token in tokens
    ) or any(token.symbol == "workflows" and token is not following for token in tokens[:1])
    is_of_a_field = any(token.symbol == "field" for token in tokens)
    return None if is_called or (is_of_others and not is_of_a_field) else name


def _read(question: str, tokens: list[Token], background: Background) -> Reading:
    symbols = {token.symbol for token in tokens}
    view, timeless = _view(question, tokens, background)
    walk = None if "field" in symbols else walk_in(timeless, background)
    if walk and _names_its_nodes(walk, timeless, symbols, background):
        return Reading(_finished(walk.plan, view))
    exact, unread = None, tokens[:-1]
    asks = (
        _ASKS.match(question)
        or (tokens[0].symbol in HEADS and not walk)
        or symbols & {"workflows", "changes", "runs", "not", "quantity"}
        or (not background.here and len(tokens) <= _MOST_IN_A_NOTE)
    )
    if asks and (tokens[0].symbol == "if" or tokens[0].value == "failed" or not tokens[0].follows("happens")):
        exact, unread = selection_in(question, tokens, background.here)
    if exact and view and (times := [token for token in unread if token.symbol in ("time", "version")]):
        unread.remove(times[0])
        exact = _finished(exact, view)
    if background.here and unread and "live" in symbols:
        rest = [token for token in tokens if token.symbol not in ("live", "versions")]
        plan, left = selection_in(question, rest, background.here)
        if plan and plan.select and plan.select.of not in EVENTS and rest[1:] and not left:
            return Reading(_finished(plan, {"live": True}))
    if exact and not unread:
        return Reading(_finished(exact, {}))
    if walk and (walk.is_named or symbols.isdisjoint(("workflows", "workflow"))):
        return Reading(_finished(walk.plan, view), is_a_guess=not walk.is_named)
    search = _finished(Plan(), view if "version" in view or "as of" in question.lower() else {})
    nearest = exact if exact and exact.select and (exact.select.where or exact.select.top) else None
    return _in_doubt(question, tokens, unread, search, nearest and _finished(nearest, {}), background)


def _names_its_nodes(walk: Walk, question: str, symbols: set[str], background: Background) -> bool:
    """As opposed to kinds of node: "after Slack" in one workflow does, and "after a Slack step" does not."""
    names = " ".join(mention.text for mention in walk.plan.mentions)
    is_definite = len(_ARTICLE.findall(question[1:])) <= len(_ARTICLE.findall(names)) or (
        walk.plan.intent == "path" and background.here is not None
    )
    is_by_name = background.here is not None or ("node" in symbols and "workflows" not in symbols)
    return walk.is_named and is_definite and is_by_name


def _in_doubt(
    question: str,
    tokens: list[Token],
    unread: list[Token],
    search: Plan,
    nearest: Plan | None,
    background: Background,
) -> Reading:
    """An exact question with words left over has no answer. A description is searched for by meaning."""
    applied = ("time", "version") if search.version or search.until else ()
    logic = [token.text for token in tokens if token.symbol in _LOGIC and token.symbol not in applied]
    has_a_name = any(token.start and re.search(r"\b[A-Z]", token.text) for token in unread)
    is_exact = (
        bool(logic)
        or (has_a_name and not background.here)
        or tokens[0].symbol in ("who", "when", "change", "changes")
    )
    is_framed = _is_framed(question, tokens, background)
    record = _of_the_record(question, tokens)
    strange_words = sum(len(token.text.split()) for token in tokens if token.symbol == "unknown")
    is_nearly_read = (
        strange_words <= (0 if background.here else _MOST_STRANGE)
        and _ASKS.match(question)
        and not _FOR_A_PLACE.search(question)
    )
    if unread and ((is_framed and is_exact) or (is_nearly_read and (logic or record))):
        strange = [token for token in unread if token.symbol == "unknown"] or unread
        left = [token.text for token in sorted(strange, key=lambda each: each.start)]
        return Reading(nearest or search, left, _cause(unread))
    if background.here:
        search.mentions = _nodes_named(question, tokens, background.here)[:_MOST_MENTIONS]
    return Reading(search, unapplied=logic + record, nearest=nearest if is_framed else None)


def _of_the_record(question: str, tokens: list[Token]) -> list[str]:
    """The words about history, runs, calls or position, which a search by meaning cannot apply."""
    if (
        not _ASKS.match(question)
        and 2 * sum(token.symbol == "unknown" for token in tokens) >= len(tokens) - 1
    ):
        return []
    asking = ("who", "when") if _PAST.search(question) else ()
    return [
        token.text
        for token in tokens
        if token.symbol in (*_RECORDS, *asking) or (token.symbol, token.value) == ("does", "call_workflow")
    ]


def _nodes_named(question: str, tokens: list[Token], here: KnownWorkflow) -> list[Mention]:
    """Also by a name of several words that each mean something else, as in "Convert to file"."""
    said = words_of(question)
    runs = (run for key, run in phrases(question, said) if key in here.node_keys and run[1:])
    names = [question[said[run[0]].start : said[run[-1]].end] for run in runs]
    names += (token.text for token in tokens if token.symbol == "node")
    longest = (name for name in names if not any(name != other and name in other for other in names))
    return [Mention(text=name) for name in dict.fromkeys(longest)]


def _cause(unread: list[Token]) -> str:
    if any(token.symbol == "time" or _LIKE_A_TIME.search(token.text) for token in unread):
        return "time_not_understood"
    return "negation_not_understood" if any(token.symbol == "not" for token in unread) else "not_understood"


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
    first, asks = tokens[0], _ASKS.match(question) is not None
    is_of_history = any(token.symbol in ("change", "published", "alter", "live") for token in tokens[:3])
    if first.symbol in ("how_many", "when") or (first.symbol == "who" and is_of_history):
        return True
    opening = next((token for token in tokens[:3] if token.symbol in ("unknown", *HEADS)), tokens[-1])
    if (
        opening.symbol in HEADS
        and (asks or (opening is first and not opening.lead))
        and not any(t.follows("where", "a", "an") for t in (first, opening))
    ):
        return not background.here or opening.symbol != "nodes" or opening.text.endswith("s")
    known, strange = (sum(token.symbol in symbols for token in tokens) for symbols in (_FACTS, ("unknown",)))
    return asks and ((is_of_history and first.follows("what")) or (not background.here and known >= strange))
