from weakref import WeakKeyDictionary

from edgewise_core.analysis.sources import Sources
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.running.compiled import NodeTrees
from edgewise_core.running.program import Program

_made: WeakKeyDictionary[Program, tuple[Sources, dict[str, NodeTrees]]] = WeakKeyDictionary()


def trees_of(program: Program, node: TypedNode) -> NodeTrees:
    """With its tables as they are. They are made once, as a proof goes through a program many times."""
    if program not in _made:
        _made[program] = Sources(program.flow), {}
    sources, made = _made[program]
    if node.id not in made:
        made[node.id] = NodeTrees.with_tables(node, sources)
    return made[node.id]
