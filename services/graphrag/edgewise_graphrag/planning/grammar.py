"""Decides which set a question asks for, and has the grammar of that set read it."""

from dataclasses import replace
from itertools import pairwise

from pydantic import ValidationError

from edgewise.models.queries import Plan
from edgewise.models.selections import Has, Selection, SetName, all_of, any_of, is_
from edgewise_graphrag.planning import subjects
from edgewise_graphrag.planning.background import KnownWorkflow
from edgewise_graphrag.planning.lineage import is_of_lineage, lineage
from edgewise_graphrag.planning.senses import in_context, without_the_count
from edgewise_graphrag.planning.stream import Stream, Token
from edgewise_graphrag.planning.workflow_clauses import TRIGGERS, workflow_named

_A_FEW = 5
_MOST_RANKED = 1000


def selection_in(
    question: str, tokens: list[Token], here: KnownWorkflow | None
) -> tuple[Plan | None, list[Token]]:
    """The plan of the tokens that fit the grammar, and those that do not."""
    settled, count = without_the_count(in_context(question, tokens))
    if len(tokens) == 1:
        is_of_its_steps = here is not None and tokens[0].lead >= {"what", "does", "do"}
        return Plan(select=Selection(of="nodes")) if is_of_its_steps else None, []
    stream = Stream(settled, is_of_one_workflow=here is not None)
    is_counted = bool(stream.extract("how_many", "when"))
    head = subjects.head_of(stream)
    try:
        found = _selection(stream, head, here, is_counted=is_counted)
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
    return plan, [token for token in stream.unread if token.symbol != "comma"]


def _relations(selection: Selection) -> set[str]:
    return {part.has for _, part in selection.parts() if isinstance(part, Has)}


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
    if is_of_lineage(stream, kind):
        named = stream.extract("workflow")
        return lineage(stream, head, workflow_named(named[0]) if named else here and is_("workflow", here.id))
    if found := _impact(stream, here) or (here and _of_this_workflow(stream, here)):
        return found
    if head and kind == "attribute" and not stream.has("change"):
        return subjects.values(stream, head)
    if kind != "workflows" and (events := _events_asked_for(stream, head, is_counted=is_counted)):
        return subjects.happenings(stream, events, head)
    if head and kind == "versions":
        return subjects.versions(stream, head, is_counted=is_counted)
    if kind in ("edges", "branches") or (stream.has("mismatch") and not head):
        return subjects.edges(stream, head)
    return (kind != "workflows" and _nodes(stream, head)) or subjects.workflows(stream)


def _events_asked_for(stream: Stream, head: Token | None, *, is_counted: bool) -> SetName | None:
    kind, is_here = head.symbol if head else "", stream.is_of_one_workflow
    is_of_each = kind in ("nodes", "edges", "branches") and stream.has("not", "most", "quantity")
    if (stream.has("change", "changes") and not is_of_each) or (stream.has("unpublished") and is_here):
        return "changes"
    if not (head or is_here) and stream.at("not") and stream.at("published", ahead=1):
        return None  # "what was never published" asks for workflows
    if stream.has("published", "live") and (kind == "versions" or not stream.has("thing", "does", "nodes")):
        if not (stream.has("who", "time", "author", "latest", "version") or is_counted or kind == "versions"):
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
