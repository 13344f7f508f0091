"""Nothing that the language model says is used unchecked, and it sets no confidence."""

from dataclasses import dataclass, replace

from edgewise_core.analysis.compatibility import Incompatibility
from edgewise_core.analysis.graph import Link
from edgewise_core.values import JsonObject
from edgewise_reasoner.advice.prompt import Prompt
from edgewise_reasoner.suggestions.candidate import Candidate
from edgewise_reasoner.suggestions.weighing import Pool

_LONGEST_LABEL = 200
_LONGEST_REASONING = 1000
_ON_ITS_WORD = 0.3
"""For an edge that only the model speaks for."""


@dataclass(frozen=True, slots=True)
class Advice:
    picks: list[Candidate]
    discarded: int
    doubts: list[Incompatibility]
    reasoning: str


def vet(answer: JsonObject, prompt: Prompt, pool: Pool) -> Advice:
    existing = {(edge.source, edge.target): edge for edge in pool.flow.canvas.edges}
    picks: dict[Link, Candidate] = {}
    discarded = 0
    for said in answer["edges"]:
        link = said["source"], said["target"]
        if link in picks or link in existing:
            continue
        if pick := _pick(link, said, prompt, pool):
            picks[link] = pick
        else:
            discarded += 1
    doubts = [
        Incompatibility(
            edge,
            "semantic",
            f"The language model doubts it: {why.rstrip('.')}",
            "Check that the edge is meant",
            "",
            "",
        )
        for said in answer.get("doubts", ())
        if (edge := existing.get((said["source"], said["target"])))
        and (why := _line(said["reason"], _LONGEST_LABEL))
    ]
    return Advice(
        list(picks.values()), discarded, doubts, _line(answer.get("reasoning", ""), _LONGEST_REASONING)
    )


def _pick(link: Link, said: JsonObject, prompt: Prompt, pool: Pool) -> Candidate | None:
    if link[0] not in pool.flow.nodes or link[1] not in prompt.targets or not pool.is_open(link):
        return None
    options = pool.candidates_for(link)
    # Models tend to fill in an outcome where there is no branch, which does no harm.
    if options[0].edge.outcome and said.get("outcome"):
        options = [option for option in options if option.edge.outcome == said["outcome"]]
    if not options:
        return None
    best = options[0]
    return replace(
        best,
        confidence=best.confidence or _ON_ITS_WORD,
        reason=f"{best.reason} The language model chose it.".strip(),
        label=_line(said.get("label", ""), _LONGEST_LABEL) or None,
    )


def _line(text: str, longest: int) -> str:
    return " ".join("".join(char if char.isprintable() else " " for char in text[:longest]).split())
