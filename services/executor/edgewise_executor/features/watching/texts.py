"""The `token` and `answer` events of one follower."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from os.path import commonprefix
from uuid import UUID

from edgewise.models.steps import RunEvent, Step
from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import ERROR, OK
from edgewise_core.language.expressions import TemplateExpression, plain_path
from edgewise_core.language.templates import Piece, Placeholder
from edgewise_core.nodes.answer import ANSWER_FIELD
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.running.results import StepKey
from edgewise_core.values.paths import Path
from edgewise_executor.store.tokens import Token


def _answers_fed_by(flow: Flow, source: TypedNode) -> Iterator[tuple[str, str]]:
    """Each answer node that is certain to say this node's streamed text next, with what it says before it."""
    if not source.type.streams or flow.handles(source.id, ERROR) or source.outcomes != (OK,):
        return
    streamed = Placeholder(Path("nodes", (source.id, source.type.streams)))
    for target in {edge.target: flow.nodes[edge.target] for edge in flow.outgoing[source.id]}.values():
        if target.type.kind != "answer" or (target.node.join == "all" and flow.incoming[target.id][1:]):
            continue
        text = target.node.inputs["text"]
        pieces: list[Piece] = text.pieces if isinstance(text, TemplateExpression) else []
        if path := plain_path(text):
            pieces = [Placeholder(path)]
        before = pieces[: pieces.index(streamed)] if streamed in pieces else None
        if before is not None and all(isinstance(piece, str) for piece in before):
            yield target.id, "".join(map(str, before))


class Texts:
    def __init__(self, run_id: UUID, flow: Flow) -> None:
        self._run_id = run_id
        self._flow = flow
        self._unsent: dict[StepKey, list[Token]] = defaultdict(list)
        self._said: dict[StepKey, str] = defaultdict(str)
        """By answer node, the provisional text that this follower has."""

    def take(self, tokens: Iterable[Token]) -> None:
        for token in tokens:
            self._unsent[token.key].append(token)

    def discard(self, key: StepKey) -> None:
        self._unsent.pop(key, None)

    def provisional(self, key: StepKey) -> Iterator[RunEvent]:
        """What has been streamed for a step since this was last asked."""
        for token in self._unsent.pop(key, ()):
            yield self._event("token", key, token.offset, token.text, token.attempt)
            for node_id, before in (
                () if key.calls else _answers_fed_by(self._flow, self._flow.nodes[key.node_id])
            ):
                answer = key._replace(node_id=node_id)
                offset, text = (
                    (len(before) + token.offset, token.text) if token.offset else (0, before + token.text)
                )
                if offset <= len(
                    self._said[answer]
                ):  # otherwise some were lost, and the step will say it all
                    self._said[answer] = self._said[answer][:offset] + text
                    yield self._event("answer", answer, offset, text)

    def rest_of_answer(self, key: StepKey, step: Step) -> RunEvent | None:
        """For a step that has finished: what its answer has beyond what was streamed."""
        if key.calls or step.outputs is None or self._flow.nodes[key.node_id].type.kind != "answer":
            return None
        text, said = step.outputs[ANSWER_FIELD], self._said.pop(key, "")
        offset = len(commonprefix([text, said]))  # noqa: RUF071 - these are not paths
        return None if text == said else self._event("answer", key, offset, text[offset:])

    def _event(self, kind: str, key: StepKey, offset: int, text: str, attempt: int | None = None) -> RunEvent:
        return RunEvent(
            type=kind, run_id=self._run_id, **key._asdict(), attempt=attempt, offset=offset, text=text
        )
