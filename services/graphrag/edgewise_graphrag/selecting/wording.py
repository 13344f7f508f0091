"""Says a plan in words, so that whoever asked can see how they were understood."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import assert_never

from edgewise.models.queries import Mention, Plan, Supposition
from edgewise.models.selections import (
    RATES,
    RELATIONS,
    AllMet,
    AnyMet,
    Compare,
    Criterion,
    During,
    Has,
    InVersions,
    Is,
    Like,
    Measure,
    NoneMet,
    Same,
    Selection,
    SetName,
)

_MOST_VALUES = 6
OPERATORS: dict[str, str] = {
    "eq": "exactly",
    "ne": "other than",
    "lt": "less than",
    "lte": "at most",
    "gt": "more than",
    "gte": "at least",
}
_ABILITIES = {
    "start": "start a run",
    "start_on_webhook": "start on a webhook",
    "start_on_schedule": "start on a schedule",
    "start_on_form": "start on a form",
    "start_on_chat": "start on a chat message",
    "start_on_error": "start on an error",
    "start_on_call": "start on another workflow's call",
    "call_http": "make an HTTP request",
    "call_model": "call a language model",
    "call_workflow": "call a workflow",
    "act_as_agent": "are agents",
    "remember": "keep a conversation's memory",
    "search_knowledge": "use a vector store or knowledge base",
    "run_command": "run a command",
    "send_message": "send a chat message",
    "send_sms": "send an SMS",
    "use_database": "use a database",
    "use_spreadsheet": "use a spreadsheet",
    "wait_for_person": "wait for a person",
}
_PHRASES = {
    ("feature", "retries"): "are retried",
    ("feature", "timeout"): "have a time limit",
    ("feature", "error_handling"): "handle errors",
    ("feature", "authentication"): "have authentication",
    ("feature", "disabled"): "are disabled",
    ("feature", "in_loop"): "are inside a loop",
    ("feature", "branch"): "are branches",
    ("feature", "mismatch"): "join types that do not fit",
    ("state", "live"): "are live",
    ("state", "ahead"): "have changes that are not live",
    ("state", "unpublished"): "are not published",
    ("state", "published"): "are published",
    ("state", "replaced"): "are no longer live",
    ("rollout", "canary"): "have a canary",
    ("rollout", "shadow"): "have a shadow",
    **{("does", name): words for name, words in _ABILITIES.items()},
}
_VERBS = {
    "workflow": "are in",
    "name": "are named",
    "tag": "are tagged",
    "service": "use",
    "model": "use the model",
    "host": "call the host",
    "secret": "use the secret",
    "role": "are in the",
    "part": "are of the kind",
    "setting": "touch the setting",
    "author": "were made by",
    "trigger": "have a trigger of the kind",
}
_RELATIONS = {
    "workflow": "are in",
    "callers": "are called by",
    "callees": "call",
    "duplicates": "are near-duplicates of",
    "earlier": "come after",
    "later": "come before",
    "incoming": "are entered by",
    "outgoing": "are left by",
    "source": "lead from",
    "target": "lead to",
    "from_fields": "get data from",
    "from_nodes": "get data from",
    "to_fields": "pass data to",
    "to_nodes": "pass data to",
    "failures": "caused the failure of",
}
_FIGURES = {
    "tokens": "tokens",
    "seconds": "seconds",
    "mean_seconds": "mean seconds",
    "failure_rate": "failure rate",
    "success_rate": "success rate",
    "time": "time",
    "timeout": "seconds as a time limit",
    "attempts": "attempts",
}


def in_words(plan: Plan, selection: Selection | None, names: Mapping[str, str]) -> str:
    """`names` has the workflows' names by their ids."""
    if selection:
        said = Speaker(names).selection(selection)
    elif plan.intent == "neighbours":
        how_far = {1: "directly ", None: ""}.get(plan.depth, f"up to {plan.depth} steps ")
        side = {"downstream": "after", "upstream": "before", "both": "before or after"}[plan.direction]
        said = f"what comes {how_far}{side} {' or '.join(map(_mention, plan.mentions))}"
    elif plan.intent == "path":
        first, second = map(_mention, plan.mentions[:: -1 if plan.direction == "upstream" else 1])
        said = (
            f"the routes between {first} and {second}"
            if plan.direction == "both"
            else f"the routes from {first} to {second}"
        )
    elif plan.intent == "what_if":
        said = f"what can happen if {suppositions(plan.suppose)}"
    else:
        said = "what is closest in meaning"
    said += f", in {names.get(plan.workflow_id, plan.workflow_id)}" if plan.workflow_id else ""
    said += ", as published" if plan.live else ""
    if plan.intent != "changes":
        said += f", in version {plan.version}" if plan.version else ""
        said += f", as of {_moment(plan.until)}" if plan.until else ""
    return f"{said[0].upper()}{said[1:]}."


def suppositions(supposed: list[Supposition]) -> str:
    def told(each: Supposition) -> str:
        relation = "" if each.op == "eq" else f"{OPERATORS[each.op]} "
        value = str(each.value).lower() if isinstance(each.value, bool) else each.value
        return f"{each.field.removeprefix('input.')} is {relation}{value}"

    return " and ".join(map(told, supposed))


def unit_of(measure: Measure) -> str:
    if measure.figure != "count" or not measure.of:
        return _FIGURES[measure.figure]
    if measure.distinct:
        return f"different {measure.distinct}s"
    return {"changes": "saves", "earlier": "earlier nodes", "later": "later nodes"}.get(
        measure.of.has, measure.of.has.replace("_", " ")
    )


def figure_in_words(measure: Measure, figure: float) -> str:
    return f"{round(100 * figure, 2):g}%" if measure.figure in RATES else f"{figure:,.15g}"


def value_in_words(attribute: str, value: str) -> str:
    return _PHRASES.get((attribute, value), value.replace("_", " "))


def _mention(mention: Mention) -> str:
    return f"“{mention.text or ', '.join(mention.node_ids)}”"


def _moment(moment: datetime) -> str:
    rounded = moment + timedelta(microseconds=1) if moment.year < datetime.max.year else moment  # noqa: DTZ901
    return f"{rounded:%Y-%m-%d %H:%M} UTC"


class Speaker:
    def __init__(self, names: Mapping[str, str]) -> None:
        self._names = names

    def selection(self, selection: Selection) -> str:
        said = self._members(selection.of, selection.where)
        if top := selection.top:
            ends = ("latest", "earliest") if top.by.figure == "time" else ("highest", "lowest")
            which = f"the {top.count} with the" if top.count else "starting with the"
            which = "the one with the" if top.count == 1 else which
            said += f": {which} {ends[top.order == 'least']} {self._measure(selection.of, top.by)}"
        return f"{said}, counted by {selection.tally}" if selection.tally else said

    def _members(self, name: SetName, where: Criterion | None) -> str:
        if name == "workflows" and isinstance(where, Is) and where.attribute == "workflow" and where.one_of:
            return self._values(where)
        return f"{name} that {self.predicate(name, where)}" if where else name

    def predicate(self, name: SetName, criterion: Criterion) -> str:  # noqa: C901, PLR0911
        match criterion:
            case AllMet():
                return " and ".join(self._operand(name, each) for each in criterion.all) or "exist"
            case AnyMet():
                return " or ".join(self._operand(name, each) for each in criterion.any) or "do not exist"
            case NoneMet():
                return " and ".join(self._denied(name, each) for each in criterion.none) or "exist"
            case Is():
                return self._is(name, criterion)
            case Like():
                return f"are like “{criterion.like}”"
            case During(since=since, until=until):
                bounds = (
                    f"{word} {_moment(end)}" for word, end in (("from", since), ("until", until)) if end
                )
                return f"were made {' '.join(bounds)}"
            case InVersions():
                return _versions(criterion)
            case Has():
                return self._has(name, criterion)
            case Same(same=attribute):
                others = self._inner("nodes", criterion.where) if criterion.where else "others"
                place = " of another workflow" if criterion.elsewhere and not criterion.where else ""
                if criterion.differs:
                    return f"have a {attribute} that {others}{place} do not have"
                return f"have the same {attribute} as {others}{place}"
            case Compare(measure=measure):
                amount = f"{OPERATORS[criterion.op]} {figure_in_words(measure, criterion.value)}"
                return f"have {amount} {self._measure(name, measure).removeprefix('number of ')}"
        assert_never(criterion)

    def _operand(self, name: SetName, criterion: Criterion) -> str:
        said = self.predicate(name, criterion)
        is_a_choice = isinstance(criterion, Is) and criterion.attribute == "does" and " or " in said
        return f"({said})" if isinstance(criterion, AllMet | AnyMet) or is_a_choice else said

    def _denied(self, name: SetName, criterion: Criterion) -> str:
        verb, _, rest = (said := self._operand(name, criterion)).partition(" ")
        if isinstance(criterion, Has) and verb == "have":
            return f"have no {rest}"
        return f"{verb} not {rest}" if verb in ("are", "were") else f"do not {said}"

    def _inner(self, name: SetName, where: Criterion | None) -> str:
        """Brackets show where a description ends that has several parts."""
        said = self._members(name, where)
        return f"({said})" if isinstance(where, AllMet | AnyMet | Has | NoneMet) else said

    def _has(self, name: SetName, has: Has) -> str:
        verb = _RELATIONS.get(has.has, "touch" if name == "changes" else "have")
        how_far = {None: "", 1: " directly"}.get(has.within, f" within {has.within} steps")
        between = f", with no {self._inner('nodes', has.avoiding)} in between" if has.avoiding else ""
        return f"{verb} {self._inner(RELATIONS[name][has.has], has.where)}{how_far}{between}"

    def _measure(self, name: SetName, measure: Measure) -> str:
        if not measure.of:
            return _FIGURES[measure.figure]
        target = RELATIONS[name][measure.of.has]
        if measure.figure != "count":
            return f"{_FIGURES[measure.figure]} of {self._inner(target, measure.of.where)}"
        which = (
            f" that {self._operand(target, measure.of.where)}"
            if measure.of.where and not measure.distinct
            else ""
        )
        return f"number of {unit_of(measure)}{which}"

    def _is(self, name: SetName, criterion: Is) -> str:
        attribute, values = criterion.attribute, criterion.one_of
        if not (values or criterion.contains):
            return f"have a {attribute.replace('_', ' ')}"
        if attribute == "state" and sorted(values) == ["ahead", "live"]:
            return "are published"
        if (attribute, values) == ("does", ["send_message", "send_email"]):
            return "send a message"
        if attribute in ("does", "feature", "state", "rollout") and not criterion.contains:
            return " or ".join(value_in_words(attribute, value) for value in values)
        verb = "are" if (name, attribute) == ("workflows", "workflow") else _VERBS.get(attribute)
        return f"{verb or 'have the ' + attribute.replace('_', ' ')} {self._values(criterion)}"

    def _values(self, criterion: Is) -> str:
        names = self._names if criterion.attribute == "workflow" else {}
        values = [f"“{names.get(value, value)}”" for value in criterion.one_of[:_MOST_VALUES]]
        values += [f"{len(rest)} more"] if (rest := criterion.one_of[_MOST_VALUES:]) else []
        return " or ".join([*values, f"“…{criterion.contains}…”"] if criterion.contains else values)


def _versions(versions: InVersions) -> str:
    if versions.first is not None and versions.first == versions.last and not versions.newest:
        return f"are of version {versions.first}"
    bounds = [f"from {versions.first}"] if versions.first is not None else []
    bounds += [f"up to {versions.last}"] if versions.last is not None else []
    return " ".join(
        [f"are of the last {versions.newest} versions" if versions.newest else "are of versions", *bounds]
    )
