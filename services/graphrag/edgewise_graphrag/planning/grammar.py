"""Decides which set a question asks for, and has the grammar of that set read it."""

import re
from dataclasses import replace
from itertools import pairwise

from pydantic import ValidationError

from edgewise.models.queries import Plan
from edgewise.models.selections import (
    EVENTS,
    RATES,
    AllMet,
    Criterion,
    Has,
    Is,
    Like,
    Measure,
    NoneMet,
    Selection,
    SetName,
    Top,
    all_of,
    any_of,
    is_,
)
from edgewise_graphrag.planning import subjects
from edgewise_graphrag.planning.background import KnownWorkflow
from edgewise_graphrag.planning.lexicon import THRESHOLDS
from edgewise_graphrag.planning.lineage import is_of_lineage, lineage
from edgewise_graphrag.planning.node_phrases import LAST
from edgewise_graphrag.planning.senses import in_context, without_the_count
from edgewise_graphrag.planning.sharing import sharing
from edgewise_graphrag.planning.simple_phrases import FIRST, denied
from edgewise_graphrag.planning.soundness import unanswered
from edgewise_graphrag.planning.stream import Stream, Token
from edgewise_graphrag.planning.workflow_clauses import TRIGGERS, workflow_named

_OF_EVERY_ONE = re.compile(r"\W*(?:are|is|do|does|have|has|did|were) (?:all|every|each)\b", re.IGNORECASE)
_HOW_OFTEN = re.compile("often|times|frequently", re.IGNORECASE)
_OF_A_RUN = {"runs", "ran", "before", "goes", "finally", "branches", "send"}
_A_FEW = 5
_MOST_RANKED = 1000


def selection_in(
    question: str, tokens: list[Token], here: KnownWorkflow | None
) -> tuple[Plan | None, list[Token]]:
    """The plan of the tokens that fit the grammar, and those that do not."""
    settled, count = without_the_count(in_context(question, tokens))
    if len(tokens) == 1:
        if here and tokens[0].lead & {"big", "large"} and tokens[0].follows("how"):
            return Plan(select=Selection(of="nodes")), []
        is_of_its_steps = here is not None and (
            tokens[0].lead >= {"what", "does", "do"}
            or tokens[0].lead >= {"what", "for"}
            or tokens[0].lead >= {"how", "work"}
            or tokens[0].follows("describe", "explain", "like")
        )
        return Plan(select=Selection(of="nodes")) if is_of_its_steps else None, []
    stream = Stream(settled, is_of_one_workflow=here is not None)
    counting = stream.extract("how_many", "when")
    is_counted = bool(counting)
    each = _each_workflow(stream)
    is_indirect, head = stream.extract("indirectly"), subjects.head_of(stream)
    try:
        found = _selection(stream, head, here, is_counted=is_counted)
        found = _through_calls(found, here) if is_indirect else found
        found = _as_meant(question, found, stream)
        if each:
            found = _for_each_workflow(found, stream, each)
        elif any(_HOW_OFTEN.search(token.text) for token in counting):
            found = _with_its_runs_counted(found, stream)
        if stream.top and count:
            stream.top.count = min(max(int(count.value), 1), _MOST_RANKED)
        elif count:
            stream.unread.append(count)
        elif stream.top and stream.top.count and head and head.text.endswith("s"):
            stream.top.count = _A_FEW if found.of in ("workflows", "nodes", "edges") else stream.top.count
        selection = Selection(of=found.of, where=found.where, top=stream.top, tally=found.tally)
    except ValidationError:  # the words were read, but what they ask cannot be said of that set
        return None, tokens[:-1]
    plan = Plan(select=selection, live=_is_of_live_versions(selection, settled))
    if selection.of == "changes":
        is_of_edges = head is not None and head.symbol in ("edges", "branches")
        is_of_nodes = (head is not None and head.symbol == "nodes") or "nodes" in _relations(selection)
        plan.asks_for = "edges" if is_of_edges else "entities" if is_of_nodes else None
    unread = [token for token in stream.unread if token.symbol != "comma"]
    return plan, unread or unanswered(question, selection, settled, is_of_one_workflow=here is not None)


def _each_workflow(stream: Stream) -> Token | None:
    """Takes the end of "failed runs per workflow"."""
    *_, last, end = stream.tokens[0], *stream.tokens
    is_of_events = any(token.symbol in ("runs", "changes") for token in stream.tokens[:2])
    if not (is_of_events and last.symbol == "workflows" and last.follows("per", "each", "by")):
        return None
    stream.tokens = [*stream.tokens[:-2], end]
    return last


def _for_each_workflow(found: Selection, stream: Stream, each: Token) -> Selection:
    if found.of not in EVENTS or found.tally:
        stream.unread.append(each)
        return found
    counted = Has.model_validate({"has": found.of, "where": found.where})
    stream.rank_by(Top(by=Measure(of=counted), count=None), each)
    return Selection(of="workflows")


def _with_its_runs_counted(found: Selection, stream: Stream) -> Selection:
    """To ask how often a step failed is to ask for a number, and not whether it did."""
    parts = found.where.all if isinstance(found.where, AllMet) else [found.where]
    runs = [part for part in parts if isinstance(part, Has) and part.has in ("runs", "failures")]
    if stream.top or len(runs) != 1:
        return found
    rest = all_of(*(part for part in parts if part not in runs))
    stream.top = Top(by=Measure(of=runs[0]), order="least" if rest else "most", count=None)
    return found.model_copy(update={"where": rest})


def _relations(selection: Selection) -> set[str]:
    return {part.has for _, part in selection.parts() if isinstance(part, Has)}


def _through_calls(found: Selection, here: KnownWorkflow | None) -> Selection:
    """What a workflow does indirectly is what those that it calls do."""
    if _relations(found) - {"nodes"} or not found.where or found.of not in ("workflows", "nodes"):
        return found
    own = found.where if found.of == "workflows" else Has(has="nodes", where=found.where)
    if here:
        this = is_("workflow", here.id)
        these = any_of(this, Has(has="callers", where=this))
        return found.model_copy(
            update={
                "where": all_of(
                    found.where, these if found.of == "workflows" else Has(has="workflow", where=these)
                )
            }
        )
    if isinstance(own, NoneMet):
        return Selection(of="workflows", where=all_of(own, denied(Has(has="callees", where=denied(own)))))
    return Selection(of="workflows", where=any_of(own, Has(has="callees", where=own)))


def _as_meant(question: str, found: Selection, stream: Stream) -> Selection:
    """To ask whether all requests are retried is to ask for those that are not."""
    parts = found.where.all if isinstance(found.where, AllMet) else [found.where] if found.where else []
    match parts:
        case [Is(attribute="workflow") as named, Has(has="duplicates", where=None)]:
            return Selection(of="workflows", where=Has(has="duplicates", where=named))
        case [*kind, last] if _OF_EVERY_ONE.match(question):
            if len(kind) > 1 or not (
                kind or any(token.symbol in ("workflows", "nodes") for token in stream.tokens[:1])
            ):
                stream.unread.append(Token("unknown", 0, 0, text="all"))
            return found.model_copy(update={"where": all_of(*kind, denied(last))})
    return found


def _is_of_live_versions(selection: Selection, tokens: list[Token]) -> bool:
    """What a live workflow does is what its published version does."""
    is_live = any(part == is_("state", "live", "ahead") for _, part in selection.parts())
    is_denied = any(
        one.symbol in ("not", "or") and other.symbol in ("live", "published")
        for one, other in pairwise(tokens)
    )
    relations = _relations(selection)
    return is_live and not is_denied and bool(relations & {"nodes", "callees"}) and "changes" not in relations


def _selection(
    stream: Stream, head: Token | None, here: KnownWorkflow | None, *, is_counted: bool
) -> Selection:
    kind = head.symbol if head else ""
    if found := sharing(stream, here) or _of_rollouts(stream) or _of_all_runs(stream, here):
        return found
    if is_of_lineage(stream, kind):
        named = stream.extract("workflow")
        return lineage(stream, head, workflow_named(named[0]) if named else here and is_("workflow", here.id))
    if (
        found := _impact(stream, here)
        or (here and (_of_this_workflow(stream, here) or _of_its_course(stream, is_counted=is_counted)))
        or (
            is_counted
            and stream.has("runs")
            and stream.has("node")
            and _of_its_course(stream, is_counted=True)
        )
        or _of_thresholds(stream, here)
    ):
        return found
    if head and kind == "attribute" and not stream.has("change", "changes"):
        return subjects.values(stream, head)
    if (kind != "workflows" or stream.has("who")) and (
        events := _events_asked_for(stream, head, is_counted=is_counted)
    ):
        return subjects.happenings(stream, events, head)
    if head and kind == "versions":
        return subjects.versions(stream, head, is_counted=is_counted)
    if kind in ("edges", "branches") or (stream.has("mismatch") and not head):
        return subjects.edges(stream, head)
    return (kind != "workflows" and _nodes(stream, head)) or subjects.workflows(stream)


def _of_rollouts(stream: Stream) -> Selection | None:
    """A workflow's result tells the version and the share of its canary, whichever is asked."""
    if not stream.has("rollout"):
        return None
    stream.extract("versions", "share")
    stream.tokens = [
        each for each in stream.tokens if each.text.lower() not in ("running", "going", "active", "traffic")
    ]
    return subjects.workflows(stream)


def _of_all_runs(stream: Stream, here: KnownWorkflow | None) -> Selection | None:
    """A rate that is asked of no workflow in particular is that of all runs together."""
    symbols = {token.symbol for token in stream.tokens}
    if here or symbols - {"time", "author", "end"} != {"figure"}:
        return None
    if not all(token.value in RATES for token in stream.tokens if token.symbol == "figure"):
        return None
    stream.extract("figure")
    return subjects.happenings(stream, "runs", None).model_copy(update={"tally": "status"})


def _events_asked_for(stream: Stream, head: Token | None, *, is_counted: bool) -> SetName | None:
    kind, is_here = head.symbol if head else "", stream.is_of_one_workflow
    is_of_each = kind in ("nodes", "edges", "branches") and stream.has("not", "most", "quantity")
    if (stream.has("change", "changes") and not is_of_each) or (stream.has("unpublished") and is_here):
        return "changes"
    if is_here and stream.has("live") and not stream.has("time", "thing", "does", "nodes"):
        stream.tokens = [
            each for each in stream.tokens if not (each.symbol == "version" and each.value.newest)
        ]
    if not (head or is_here) and stream.at("not") and stream.at("published", ahead=1):
        return None  # "what was never published" asks for workflows
    if stream.has("published", "live") and (kind == "versions" or not stream.has("thing", "does", "nodes")):
        is_of_all = any(each.symbol == "published" and each.text.endswith("s") for each in stream.tokens)
        if not (
            stream.has("who", "time", "author", "latest", "version")
            or is_counted
            or is_of_all
            or kind == "versions"
        ):
            # "Is it published?" asks what is live.
            stream.tokens = [
                replace(each, symbol="live") if each.symbol == "published" else each for each in stream.tokens
            ]
        return "publications"
    if head and kind == "runs":
        is_of_their_workflow = stream.has("figure") and head.text.lower() == "run" and is_here
        return (
            None
            if is_of_their_workflow or (stream.has("most") and not stream.has("figure", "who"))
            else "runs"
        )
    is_of_a_workflow = stream.has("ran") and not (head or stream.has("thing", "does", "node"))
    return "runs" if is_of_a_workflow and (is_counted or is_here or stream.has("who")) else None


def _nodes(stream: Stream, head: Token | None) -> Selection | None:
    """None if the question turns out to be about the workflows that have the nodes."""
    is_asked = head is not None and head.symbol == "nodes" and head.follows("which", "what")
    trial = replace(stream, tokens=list(stream.tokens), unread=[])
    found = subjects.nodes(trial, head)
    if not head and found and any(found.where == is_("does", each) for each in TRIGGERS):
        return None  # a workflow may have such a trigger without a node for it
    if found and (is_asked or not trial.unread):
        stream.unread, stream.top = trial.unread, trial.top
        return found
    if head and is_asked:
        stream.unread.append(head)
    elif stream.at("after", "before"):  # nothing is said of what comes there
        stream.pass_over()
    return None


def _impact(stream: Stream, here: KnownWorkflow | None) -> Selection | None:
    """What is affected by a change of something is whatever uses it, however indirectly."""
    if not (affected := stream.extract("affected")):
        return None
    stream.extract("if", "alter", "change", "changes", "outage", "comma", "workflows", "other")
    stream.tokens = [token for token in stream.tokens if (token.symbol, token.value) != ("ran", "failed")]
    ids = [each.id for token in stream.extract("workflow") for each in token.value]
    if ids := ids or ([here.id] if here and stream.at("end") else []):
        stream.extract("or", "and")
        calling = Has(has="callees", where=is_("workflow", *ids))
        return Selection(of="workflows", where=all_of(calling, subjects.workflows(stream).where))
    if (using := subjects.workflows(stream).where) is None:
        stream.unread += affected
        return Selection(of="workflows")
    return Selection(of="workflows", where=using if here else any_of(using, Has(has="callees", where=using)))


def _of_its_course(stream: Stream, *, is_counted: bool) -> Selection | None:
    """As in "what starts it", "what is its last step" and "how often does it go to Review"."""
    said = [token for token in stream.tokens[:-1] if token.symbol not in ("comma", "workflows")]
    ends = is_("does", "end")
    node = next((Like(like=token.text.strip('"')) for token in said if token.symbol == "node"), None)
    match [token.symbol for token in said]:
        case ["start"] | ["start", "nodes"] | ["nodes", "start"]:
            return Selection(of="nodes", where=is_("does", "start"), tally="trigger")
        case (
            ["beforehand"]
            | ["beforehand", "nodes" | "runs"]
            | ["nodes" | "runs", "beforehand"]
            | ["nodes", "runs", "beforehand"]
        ):
            return Selection(of="nodes", where=FIRST)
        case ["finally"] | ["nodes", "latest"] | ["nodes", "runs", "latest"]:
            return Selection(
                of="nodes", where=all_of(LAST, denied(ends)) if "step" in said[0].text or said[1:] else ends
            )
        case ["does", "node" | "unknown"] if said[0].value == "decide" and said[0].follows("what", "which"):
            return Selection(of="edges", where=Has(has="target", where=Like(like=said[1].text)))
        case ["ran" | "runs"] | ["if", "ran"] if said[-1].value == "failed" and said[0].follows("happens"):
            return Selection(of="edges", where=is_("outcome", "error"))
        case ["if", "node", "ran" | "outage"] if said[2].value == "failed" or said[2].symbol == "outage":
            return Selection(of="edges", where=all_of(is_("outcome", "error"), Has(has="source", where=node)))
        case ["before" | "goes", "node", "setting"] | ["before" | "goes", "setting", "node"]:
            return Selection(of="fields", where=Has(has="to_nodes", where=node))
        case [*how, "node"] | ["node", *how] if how and set(how) <= _OF_A_RUN:
            is_of_runs = (
                is_counted
                or said[0].follows("has", "have")
                or any(token.follows("ever") for token in stream.tokens)
            )
            if is_of_runs and not any(token.value for token in said if token.symbol != "node"):
                stream.top = Top(by=Measure(of=Has(has="runs")), order="least", count=None)
                return Selection(of="nodes", where=node)
    return None


def _of_thresholds(stream: Stream, here: KnownWorkflow | None) -> Selection | None:
    """As in "what is the limit". The branches of a decision tell their conditions."""
    first, *rest = stream.tokens
    if not (
        first.follows("what", "whats", "show", "list")
        and first.follows("the")
        and first.text.lower().endswith(THRESHOLDS)
    ):
        return None
    if [token.symbol for token in rest] == ["node", "end"]:
        node: Criterion | None = Like(like=rest[0].text)
    elif len(rest) == 1 and (here or first.symbol == "node"):
        node = Like(like=first.text) if first.symbol == "node" else subjects.threshold(first)
    else:
        return None
    return Selection(of="edges", where=all_of(is_("feature", "branch"), Has(has="source", where=node)))


def _of_this_workflow(stream: Stream, here: KnownWorkflow) -> Selection | None:
    """As in "who calls this workflow", "what does it call" and "are there copies of it"."""
    symbols = {token.symbol for token in stream.tokens} - {"workflows", "other", "end"}
    this = is_("workflow", here.id)
    if symbols == {"duplicates"}:
        return Selection(of="workflows", where=Has(has="duplicates", where=this))
    first, *rest = (token for token in stream.tokens if token.symbol != "comma")
    if first.value == "call_workflow" and first.follows("what", "which") and len(rest) == 1:
        return Selection(of="workflows", where=Has(has="callers", where=this))
    speaks_of_calls = any(token.follows("call", "calls", "invoke", "invokes") for token in stream.tokens)
    if symbols in ({"callers"}, {"depends"}) or (not symbols and speaks_of_calls):
        is_its_own = any(token.follows("does") for token in stream.tokens)
        return Selection(of="workflows", where=Has(has="callers" if is_its_own else "callees", where=this))
    return None
