from edgewise_core.analysis.completion import complete
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.validation import validate
from edgewise_core.canvas import Canvas
from edgewise_core.language.closures import evaluate
from edgewise_core.language.scope import REVISION, Given
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.running.program import VersionRef, compile_program
from edgewise_core.running.setup import Setup
from edgewise_core.running.walk import Walk
from edgewise_core.values.limits import Limits
from edgewise_core.values.meter import Meter

CONTEXT = {
    "run_id": "run-1",
    "user": "tester",
    "started_at": "2026-03-01T00:00:00.000000Z",
    "trigger": "manual",
    "triggered_at": "2026-03-01T00:00:00.000000Z",
    "conversation_id": None,
}


def evaluated(written, max_value_bytes=1000, **inputs):
    """An expression or a condition, in a scope in which only `input.` has values."""
    return evaluate(
        written.tree, Given({"input": inputs}, meter=Meter(Limits(max_value_bytes=max_value_bytes)))
    )


def flow(document, previous=None, **workflows):
    catalog = Catalog(
        {name: Canvas.model_validate(child) for name, child in workflows.items()},
        versions=dict.fromkeys(workflows, 1),
    )
    return Flow(complete(Canvas.model_validate(document), catalog, previous), catalog)


def completed(document, previous=None):
    return flow(document, previous and Canvas.model_validate(previous)).canvas.model_dump()


def diagnostics(document, **workflows):
    return validate(flow(document, **workflows))


def walk(document, inputs=None, limits=None, revision=REVISION, **workflows):
    limits, ready = limits or Limits(), flow(document, **workflows)
    program = compile_program(VersionRef("top", 1), ready.canvas, ready.catalog, limits)
    return Walk(program, inputs or {}, Setup(context=CONTEXT, limits=limits, revision=revision))


def run(document, inputs=None, limits=None, revision=REVISION, **workflows):
    started = walk(document, inputs, limits, revision, **workflows)
    assert started.advance() == []
    return started.ending
