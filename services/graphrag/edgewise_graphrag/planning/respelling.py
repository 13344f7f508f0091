"""Rewrites a question with its slips mended, and with the full name of the workflow that it calls by a part.

A rewriting counts only if it is then read to its last word.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from string import ascii_lowercase

from edgewise_graphrag.planning.lexicon import (
    ARTICLES,
    CALLING,
    THRESHOLDS,
    Word,
    forms_of,
    known_words,
    phrase_at,
    words,
    words_of,
)
from edgewise_graphrag.words import WORD, in_words

_SHORTEST, _LONGEST = 3, 24
_SHORTEST_WITH_A_WRONG_LETTER = 6
_BEFORE_A_NAME = (*words("in of for on does did is was has"), *CALLING)
_OF_A_WORKFLOW = words(
    "change changes alter published ran runs callers depends inputs outputs version versions"
)


def slips_in(question: str, is_a_word: Callable[[str], bool]) -> list[Word]:
    return [
        word
        for word in words_of(question)
        if not word.form
        and re.fullmatch(rf"[a-z]{{{_SHORTEST},{_LONGEST}}}", word.text)
        and not any(form in known_words() or is_a_word(form) for form in forms_of(word.text))
    ]


def mended(question: str, slips: list[Word], names: Collection[str]) -> str:
    """`names` are the library's, whose words are no slips."""
    own = {word for name in names for word in WORD.findall(name.lower())}
    for slip in reversed(slips):
        for group in () if slip.text in own else _meant_by(slip.text):
            fitting = {each for each in group if each in own or each in known_words()}
            if fitting := fitting or {each for each in group if each.removesuffix("s") in known_words()}:
                meant = min(fitting).capitalize() if question[slip.start].isupper() else min(fitting)
                if len(fitting) == 1:
                    question = question[: slip.start] + meant + question[slip.end :]
                break
    return question


def _meant_by(typed: str) -> Iterator[list[str]]:
    """The likeliest first: letters were swapped, left out, doubled, added or mistaken."""
    cuts = [(typed[:cut], typed[cut:]) for cut in range(1, len(typed) + 1)]
    yield [start + rest[1] + rest[0] + rest[2:] for start, rest in [("", typed), *cuts] if rest[1:]]
    yield [start + letter + rest for start, rest in cuts for letter in ascii_lowercase]
    yield [start + rest[1:] for start, rest in cuts if start[-1] == rest[:1]]
    if len(typed) >= _SHORTEST_WITH_A_WRONG_LETTER:
        yield [start + rest[1:] for start, rest in cuts if rest]
        yield [start + letter + rest[1:] for start, rest in cuts if rest for letter in ascii_lowercase]


def with_full_name(question: str, workflows: Mapping[str, str]) -> str:
    """`workflows` has the names by their ids. A part that two of them share names neither."""
    said = words_of(question)
    found = [
        (len(run), run.start, name)
        for workflow_id, name in workflows.items()
        for run in _parts_of(name, workflow_id, said)
    ]
    best = [each for each in found if each[0] == max(found)[0]]
    if len(best) != 1 or '"' in best[0][2]:
        return question
    length, first, name = best[0]
    return f'{question[: said[first].start]}"{name}"{question[said[first + length - 1].end :]}'


def _parts_of(name: str, workflow_id: str, said: list[Word]) -> Iterator[range]:
    """The whole name anywhere, and some of its words where only a workflow can stand."""
    whole = WORD.findall(in_words(name).lower())
    own, first = {form for word in (*whole, workflow_id) for form in forms_of(word)}, 0
    for end in range(len(said) + 1):
        if end < len(said) and not own.isdisjoint(forms_of(said[end].text)):
            continue
        run, first = range(first, end), end + 1
        if not run or (said[run.start - 1].text == "many" and said[run.start].text not in whole):
            continue  # "how many tenants" counts them, whatever Tenant vetting is
        before = [place for place in range(run.start) if said[place].text not in (*ARTICLES, "our", "my")][
            -1:
        ]
        beside = [found[1][0] for place in (*before, end) if (found := phrase_at(said, place))]
        is_marked = any(said[place].text in _BEFORE_A_NAME for place in before)
        is_marked |= any(each in _OF_A_WORKFLOW for each in beside)
        is_marked |= any(each.text in (*THRESHOLDS, "workflow", "flow") for each in said[end : end + 1])
        is_marked |= (run.start == 0 or said[run.start - 1].text == ",") and (
            end == len(said) or said[end].text == ","
        )
        is_strange = any(said[place].text not in known_words() for place in run)
        is_whole = len(run) >= len(whole)
        if (is_whole and len(run) > 1) or (is_marked and is_strange and 2 * len(run) + 1 >= len(whole)):
            yield run
