from edgewise.models.proofs import ProofRequest
from edgewise_core.running.program import VersionRef, compile_program
from edgewise_core.values.limits import Limits
from edgewise_reasoner.proofs.job import Job, Source
from edgewise_reasoner.proofs.worker import prove
from tests.canvases import node, value
from tests.core.support import flow


def source_of(document, version=1, **workflows):
    ready = flow(document, **workflows)
    return Source(VersionRef("top", version), ready.canvas, ready.catalog)


def program_of(document, **workflows):
    return compile_program(*source_of(document, **workflows), Limits())


def proof_of(document, other=None, *, rules=(), explore=True, seconds=60, **workflows):
    """In this process, which spares each case the start of a worker."""
    program_of(document, **workflows)  # refuses an invalid one
    sources = [
        source_of(each, version, **workflows)
        for version, each in enumerate(filter(None, [document, other]), 1)
    ]
    return prove(Job(ProofRequest(rules=list(rules), explore=explore, seconds=seconds), sources, Limits()))


def when(node_id, left, op, *right, **flags):
    """A condition whose outcomes are yes and no, either of which may lead nowhere."""
    test = {"left": left, "op": op, **({"right": value(*right)} if right else {}), **flags}
    config = {"branches": [{"outcome": "yes", "when": test}], "otherwise": "no", "may_end": True}
    return node(node_id, "condition", config=config)
