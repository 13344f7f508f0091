"""Properties of a playback on random graphs, whatever the order of the journal."""

from datetime import UTC, datetime
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from edgewise_core.language.scope import REVISION
from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.journal import ENTRY, Command, Settled
from edgewise_core.running.playback import Playback
from edgewise_core.running.program import VersionRef, compile_program
from edgewise_core.running.results import Failed
from edgewise_core.running.setup import Setup
from edgewise_core.values.limits import Limits
from tests.canvases import call, canvas, chain, each_of, end, fields, inside, path, value
from tests.core.support import CONTEXT, flow, run
from tests.core.test_random_graphs import scenarios

NOW = datetime(2026, 3, 1, tzinfo=UTC)
THRICE = canvas(
    [
        each_of("each", value([0, 0, 0]), collect=path("nodes.inner.log"), concurrency=2),
        *inside("each", call("inner", "child", n=path("context.item"))),
        end(logs=path("nodes.each.results")),
    ],
    chain("each", "done"),
)


def playback_of(child):
    ready = flow(THRICE, child=child | {"contract": child["contract"] | {"input": fields(n="number")}})
    program = compile_program(VersionRef("top", 1), ready.canvas, ready.catalog, Limits())
    return Playback(program, {}, Setup(context=CONTEXT, limits=Limits(), revision=REVISION))


def live(child, outcomes, random, commands=()):
    """Returns the ending and the journal. Results come in any order, with commands among them."""
    playback, journal = playback_of(child), []
    while not playback.ending:
        entries = [Command(at=NOW, kind=kind, by="tester") for kind in commands]
        for effect, _ in playback.due():
            fails = outcomes[effect.key.node_id] == "error"
            result = Failed("down", "Down.") if fails else Finished({"output": effect.inputs["prompt"]})
            entries.append(Settled(at=NOW, key=effect.key, result=result))
        journal.append(random.choice(entries))
        playback.apply(journal[-1])
    return playback.ending, journal


def replayed(child, journal):
    playback = playback_of(child)
    for entry in journal:
        playback.apply(ENTRY.validate_json(entry.model_dump_json()))
    return playback.ending


def results(journal):
    return {entry.key: entry.result for entry in journal if isinstance(entry, Settled)}


@settings(max_examples=50)
@given(scenarios(), st.integers().map(Random))
def test_neither_order_nor_pauses_nor_a_replay_change_a_run(scenario, random):
    child, outcomes = scenario
    ending, journal = live(child, outcomes, random)
    interrupted, longer = live(child, outcomes, random, ("paused", "stepped", "resumed"))
    assert (interrupted, results(longer)) == (ending, results(journal))
    assert replayed(child, longer) == ending


def test_scopes_and_lineages_tell_calls_and_rounds_apart():
    keys = ("scope_id", "lineage_id", "parent_lineage_id")
    where = {"array": [path(f"context.{key}") for key in keys]}
    nodes = [
        each_of("each", value([1, 2]), collect={"array": [where, path("nodes.inner.where")]}),
        *inside("each", call("inner", "child")),
        end(top=where, rounds=path("nodes.each.results")),
    ]
    output = run(canvas(nodes, chain("each", "done")), child=canvas([end(where=where)])).result.output
    (scope, lineage, parent), rounds = output["top"], output["rounds"]
    assert (lineage, parent) == (scope, None)
    for in_round, in_call in rounds:
        assert (in_round[0], in_round[2], in_call[2], in_call[1]) == (scope, lineage, in_round[1], in_call[0])
    assert len({lineage, *(place[1] for both in rounds for place in both)}) == 5
