"""Settles the words that have two meanings, and moves what the grammar expects elsewhere."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from edgewise_graphrag.planning.lexicon import EXCEPTING, THRESHOLDS, words
from edgewise_graphrag.planning.quantities import LIMITS
from edgewise_graphrag.planning.rates import with_rates
from edgewise_graphrag.planning.simple_phrases import denied
from edgewise_graphrag.planning.stream import Token
from edgewise_graphrag.planning.tagging import EVENTS

_RANKINGS = words("most biggest slowest costliest busiest latest newest")
_OBJECTS = words("does thing after before directly start scheme only afterwards beforehand")
_AMOUNTS = words("quantity number most not")
_OF_USE = words("use uses using call calls is still on hit hits need needs")


def in_context(question: str, tokens: list[Token]) -> list[Token]:
    is_past = re.search(r"\b(?:did|last|who)\b", question, re.IGNORECASE) is not None
    settled, lead = list[Token](), frozenset[str]()
    for place, original in enumerate(tokens):
        token, lead = replace(original, lead=original.lead | lead), frozenset()
        rest = [*tokens[place + 1 :], tokens[-1], tokens[-1]]
        if _is_idle(token, settled, rest, is_past=is_past):
            lead = token.lead | {token.text.lower()}
        elif token.text.lower() in THRESHOLDS and not token.lead and settled and settled[-1].symbol == "node":
            settled[-1] = replace(
                settled[-1], symbol="unknown", value="", text=f"{settled[-1].text} {token.text}"
            )
        else:
            settled += _senses(token, settled, rest, is_past=is_past)
    settled = list(_with_denials(_with_opposites(with_rates(settled))))
    if [token.symbol for token in settled[:2]] == ["unused", "inputs"]:
        settled[:2] = settled[1::-1]
    commas = [place for place, token in enumerate(settled) if token.symbol == "comma"]
    if settled[0].symbol in ("after", "before", "not") and settled[0].start == 0 and commas:  # "After X, ..."
        return [*settled[commas[0] + 1 : -1], *settled[: commas[0]], settled[-1]]
    return settled


def _with_opposites(tokens: list[Token]) -> list[Token]:
    """A "non-OpenAI model" is a model, and not the lack of one."""
    for place, (token, thing, noun) in enumerate(zip(tokens, tokens[1:], tokens[2:], strict=False)):
        if (
            token.text.lower() == "non"
            and thing.symbol == "thing"
            and noun.symbol in ("attribute", "does", "nodes")
        ):
            return [
                *tokens[:place],
                replace(token, symbol="limit", value=denied(thing.value[1])),
                *tokens[place + 2 :],
            ]
    return tokens


def _with_denials(tokens: list[Token]) -> Iterator[Token]:
    """In a list of events, "not" is said of the next word alone: "runs that did not fail"."""
    heads = [
        token.symbol
        for token in tokens
        if token.symbol in ("workflows", "nodes", "edges", "branches", "runs", "changes")
    ]
    is_a_list, skips = heads[:1] in (["runs"], ["changes"]) and tokens[0].symbol != "not", False
    for token, following in pairwise([*tokens, tokens[-1]]):
        is_an_exception = token.text.lower().startswith(EXCEPTING)
        is_of_an_event = following.symbol in ("author", "workflow") or (
            following.symbol in ("ran", "runs") and following.value
        )
        denies = token.symbol in ("not", "but") and (
            (is_an_exception and following.symbol == "author")
            or (token.symbol == "not" and is_a_list and is_of_an_event)
        )
        if not denies:
            yield replace(token, is_denied=skips)
        skips = bool(denies)


def _senses(token: Token, before: list[Token], rest: list[Token], *, is_past: bool) -> list[Token]:
    """What it stands for here. A word may imply another, as "where" does a step in "where does it fail"."""
    symbols = {each.symbol for each in (*before, *rest)}
    is_an_operation = rest[0].symbol == "thing" and not rest[0].lead - {"to", "from", "rows", "data"}
    word, is_unreal = token.text.lower(), token.follows("would", "will", "could", "might")
    match token.symbol:
        case "alter" if (
            is_past or token.follows("the") or any(each.symbol == "latest" for each in before[-1:])
        ) and not is_an_operation:
            return [replace(token, symbol="change")]
        case "feature" if token.value in LIMITS and _asks_for_its_value(token, before, rest):
            return [replace(token, symbol="attribute", value=LIMITS[token.value])]
        case "comparative" if token.follows("the") and rest[0].symbol != "comparative":
            return [replace(token, symbol="most", value="most" if token.text.lower() == "more" else "least")]
        case "author" if symbols.isdisjoint((*EVENTS, "versions", "live")) and not rest[-1].follows(
            "touch"
        ):  # as in "what did Ada do"
            return [token, replace(token, symbol="change", value="", lead=frozenset())]
        case "beforehand" if word == "first" and _is_of_the_first_event(token, before, rest):
            return [replace(token, symbol="latest", value="least")]
        case "who" if rest[0].follows("made", "built", "set") and rest[0].symbol in (
            "workflow",
            "node",
            "end",
        ):
            return [token, replace(token, symbol="change", value="added", text="created")]
        case "when" if symbols.isdisjoint(EVENTS) and any(
            each.symbol in ("feature", "setting") and each.follows("get") for each in rest
        ):
            return [token, replace(token, symbol="change", value="")]
        case "not" if word in ("nobody", "no one") and rest[0].symbol == "end" and rest[0].follows("uses"):
            return [token, replace(token, symbol="ran", value="")]
        case "different" if rest[0].symbol in ("version", "time"):
            return [replace(token, symbol="change")]
        case "before" if rest[0].symbol == "end" and any(
            each.follows("was", "did") for each in (*before, token)
        ):
            return [replace(token, symbol="change")]
        case "if" if token.follows("happen", "happens") and not symbols.isdisjoint(
            ("alter", "change", "outage")
        ):
            return [replace(token, symbol="affected")]
        case "does" if token.value == "call_workflow" and not before and "workflow" in symbols:
            return [replace(token, symbol="workflows")]
        case "most" if rest[0].follows("used") and symbols.isdisjoint(("attribute", "thing", "does")):
            return [token, replace(token, symbol="ran", value="")]
        case "affected" if (
            word.startswith("br")
            and not is_unreal
            and symbols.isdisjoint(("if", "alter", "change", "outage", "thing", "workflow"))
        ):
            return [replace(token, symbol="ran", value="failed")]
        case "figure" if (
            word == "how much" and rest[0].symbol in ("workflows", "nodes", "runs") and not rest[0].lead
        ):
            return [replace(token, symbol="how_many", value="")]
        case "versions" if word.startswith(("release", "publication")) and "change" not in symbols:
            return [replace(token, symbol="published")]
        case "runs" if word == "running" and "versions" in symbols:
            return [replace(token, symbol="live", value="")]
        case "before" | "goes" if (
            "branches" in symbols and rest[0].symbol in ("most", "end") and symbols & {"most", "not"}
        ):
            return [replace(token, symbol="ran", value="")]
        case "or_so" if word == "+":
            return [replace(token, symbol="and", value="")]
        case "unpublished" if word == "drafts" and token.follows("which", "what"):
            return [replace(token, symbol="workflows")]
        case "does" if (
            word in ("endpoints", "apis")
            and token.follows("which", "what")
            and not before
            and "not" not in symbols
            and not symbols & {"feature", "no_feature", "scheme"}
        ):
            return [replace(token, symbol="attribute", value="host")]
        case "end" if token.follows("touch") and any(each.symbol == "author" for each in before):
            return [replace(token, symbol="change", text="touch"), token]
        case "runs" | "changes" | "nodes" if (
            token.follows("by")
            and before
            and before[0].symbol in ("top", "number", "workflows")
            and "ranked" not in symbols
            and "top" in symbols
        ):
            return [replace(token, symbol="ranked", value=""), token]
        case "not" | "feature" | "no_feature" if (
            not before
            and token.follows("which", "what")
            and token.follows("calls")
            and token.follows("do", "are", "have")
        ):
            return [replace(token, symbol="does", value="call_http", lead=frozenset()), token]
        case "most" if (
            " " in word
            and rest[0].symbol in ("end", "branches")
            and symbols.isdisjoint(("attribute", "thing", "does", "ran"))
        ):
            return [token, replace(token, symbol="ran", value="")]
        case "not" if rest[0].symbol == "end" and rest[0].follows(
            "happen", "happens", "happened", "occur", "occurred"
        ):
            return [token, replace(token, symbol="ran", value="")]
        case "not" if (
            rest[0].symbol == "end"
            and word in ("nobody", "nothing", "no one")
            and rest[0].follows("calls", "uses")
        ):
            return [token, replace(token, symbol="callers")]
        case "why" if any(each.value == "failed" for each in rest):
            return [replace(token, symbol="nodes", text="steps")]
        case "runs" if token.follows("where") and not before and rest[0].value == "failed":
            return [replace(token, symbol="nodes", text="steps")]
        case "but" if rest[0].symbol == "unpublished" and [each.symbol for each in before] == ["change"]:
            return []
        case "ran" if token.value == "failed" and token.follows("where") and not before:
            return [Token("nodes", token.start, token.start, text="steps", lead=token.lead), token]
    return [token]


def _is_of_the_first_event(token: Token, before: list[Token], rest: list[Token]) -> bool:
    """As in "when was it first published", and not in "without first updating a sheet"."""
    is_asked = token.follows("the") or any(each.symbol in ("who", "when") for each in before)
    return is_asked and rest[0].symbol in EVENTS


def _asks_for_its_value(token: Token, before: list[Token], rest: list[Token]) -> bool:
    """As in "what is the timeout of Verify", and not in "what has a timeout"."""
    symbols = {each.symbol for each in (*before, *rest)}
    is_first = all(each.symbol in ("how_many", "figure", "times") for each in before)
    if "not" in symbols or any(each.symbol in ("nodes", "workflows", "does") for each in before):
        return False
    return "node" in symbols or (
        is_first and not token.follows("has", "have", "with", "a") and bool(before or token.follows("the"))
    )


def _is_idle(token: Token, before: list[Token], rest: list[Token], *, is_past: bool) -> bool:
    """Whether it is a mere filler here, as "run" is in "run code" and "who" in "who uses Slack"."""
    word, symbols = token.text.lower(), {each.symbol for each in (*before, *rest)}
    has_an_object = rest[0].symbol in _OBJECTS
    has_an_object |= rest[0].symbol in _AMOUNTS and rest[1].symbol in ("does", "thing", "feature")
    match token.symbol:
        case "runs":
            is_a_noun = token.follows("of", "the") or any(
                each.symbol in ("how_many", "ran", "number") for each in before[-1:]
            )
            return word in ("run", "runs") and has_an_object and not is_a_noun
        case "ran" if token.value == "failed" and token.follows("when", "whenever", "on"):
            return any(each.value == "error_handling" for each in before[-1:])
        case "feature":  # it is said twice in "protected by a password"
            return token.follows("by", "with", "via", "using") and any(
                (each.symbol, each.value) == ("feature", token.value) for each in before[-1:]
            )
        case "number" if token.value == 1:  # "not once" and "not a single run" count nothing
            is_denied = [each.symbol for each in before if each.symbol not in EVENTS][-1:] == ["not"]
            return token.follows("even") or (is_denied and word != "1" and not token.follows("just"))
        case "does" if token.value == "wait":
            return rest[0].symbol == "limit"
        case "ran":
            return word in ("executed", "reached", "fired") and has_an_object
        case "comma":
            return not before or rest[0].symbol in ("end", "comma")
        case "before" if "change" in symbols and rest[0].symbol in ("author", "change"):
            return any(
                each.follows("was", "were", "did") for each in (*before, token)
            )  # "what was it before Ada changed it"
        case "unknown" if word in ("number", "code", "id") and not token.lead:  # as in "the phone number"
            return any(each.symbol == "field" for each in before[-1:])
        case "unknown":  # whose it is, as in "the customer's address"
            return rest[0].symbol == "field" and rest[0].follows("s") and token.text.islower()
        case "ranked":
            return not before and "ranked" in symbols
        case "both":
            return not any(each.symbol == "not" for each in before[-1:])
        case "only":
            return rest[0].symbol in ("live", "published", "unpublished", "tag")
        case "live":
            return word == "in use" and "attribute" in symbols
        case "other":
            return rest[0].symbol in ("does", "thing")
        case "goes":
            return "field" not in symbols and rest[0].follows("from")
        case "compare":
            return word in ("over", "under", "below") and rest[0].symbol != "number"
        case "change":  # as in "starts when a new row is added to the sheet"
            return any(each.symbol == "start" for each in before[-1:]) and not symbols.isdisjoint(
                ("thing", "does")
            )
        case "who":
            is_a_workflow = rest[0].follows(*_OF_USE) or rest[0].symbol in (
                "depends",
                "send",
                "write",
                "read",
            )
            return is_a_workflow and symbols.isdisjoint(EVENTS)
    is_asking = token.symbol == "if" and token.follows("know", "see", "me", "wonder", "wondering")
    return is_asking or (token.symbol == "start" and is_past and "runs" in symbols)


def without_the_count(tokens: list[Token]) -> tuple[list[Token], Token | None]:
    """The 3 of "the top 3", "the three biggest" and "which three workflows have the most"."""
    symbols = [token.symbol for token in tokens]
    if set(symbols).isdisjoint(("top", *_RANKINGS)):
        return tokens, None
    for place, token in enumerate(tokens[:-1]):
        is_beside = symbols[place + 1] in (*_RANKINGS, "workflows") or symbols[place - 1] in (
            "top",
            "latest",
            "biggest",
        )
        if token.symbol == "number" and (is_beside or place == 0):
            return [each for each in tokens if each is not token and each.symbol != "top"], token
    return tokens, None
