"""What a rule reads of a run that has succeeded: for the solver, and of the real walk."""

from dataclasses import replace

from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import ERROR
from edgewise_core.language.closures import compile_tree
from edgewise_core.language.kinds import Value
from edgewise_core.language.scope import Given
from edgewise_core.language.tree import Tree
from edgewise_core.running.rehearsal import Rehearsal
from edgewise_core.running.results import Failed
from edgewise_core.values import NodeFailure
from edgewise_core.values.paths import Path
from edgewise_reasoner.proofs.behaviours import Version
from edgewise_reasoner.proofs.values import MISSING_TERM, Term, choose


def term_at_the_end(version: Version, tree: Tree) -> Term:
    terms, top = version.terms, version.top
    outcome = MISSING_TERM
    for name, taken in top.ending.outcomes.items():
        outcome = choose(taken, terms.literal(name), outcome)
    ended = {"output": top.ending.outputs, "outcome": outcome}

    def read(path: Path) -> Term:
        return terms.part(ended[path.root], *path.parts) if path.root in ended else top.read(path, None)

    return replace(top.translator(None), read=read).value(tree)


def value_at_the_end(run: Rehearsal, tree: Tree, flow: Flow) -> Value:
    """Null if it fails."""
    nodes = {
        key.node_id: {ERROR: {"code": result.code, "message": result.message}}
        if isinstance(result, Failed)
        else result.outputs
        for key, result in run.trace.results.items()
        if not (key.calls or key.rounds)
    }
    roots = {"input": run.inputs, "output": run.result.output, "outcome": run.result.outcome, "nodes": nodes}
    try:
        return compile_tree(tree)(
            Given(roots | {"context": run.context}, flow.canvas.numbers == "binary"), {}
        )
    except NodeFailure:
        return None
