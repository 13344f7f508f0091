"""Runs a canvas in the engine's walk, and as exported Python."""

import types
import zlib

from edgewise_authoring.formats.python.module import export_python
from edgewise_core.language.scope import REVISION
from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.program import VersionRef, compile_program
from edgewise_core.running.results import Failed
from edgewise_core.running.setup import Setup
from edgewise_core.running.walk import Walk
from edgewise_core.values.codec import write_json
from edgewise_core.values.limits import Limits
from tests.core.support import CONTEXT, flow


def program_of(document, **workflows):
    ready = flow(document, **workflows)
    return compile_program(VersionRef("top", 1), ready.canvas, ready.catalog, Limits())


def load(source):
    module = types.ModuleType("exported")
    exec(source, module.__dict__)
    return module


def exported(document, **workflows):
    return export_python(program_of(document, **workflows))


def scripted(node_type, node_id, inputs):
    """An effect whose result follows from what it is asked."""
    luck = zlib.crc32(write_json([node_id, inputs]).encode()) % 8
    if node_type == "pause":
        return Finished({"comment": ""}, "rejected" if luck < 2 else "approved")
    return Finished({"output": f"<{inputs['prompt']}>"}) if luck else Failed("down", "Down.")


def in_engine(program, inputs, perform=scripted):
    """How the run ends."""
    if program.input_violations(inputs):
        return Failed("invalid_inputs", "")
    walk = Walk(program, inputs, Setup(context=CONTEXT, limits=Limits(), revision=REVISION))
    while walk.advance() is None or walk.ending is None:
        effect = next(iter(walk.pending.values()))
        walk.settle(effect.key, perform(effect.node.type.name, effect.node.id, effect.inputs))
    return walk.ending.result


class Effects:
    def __init__(self, module):
        self.module = module

    def context(self, name):
        return CONTEXT[name]

    def pause(self, node_id, _config, inputs):
        result = scripted("pause", node_id, inputs)
        return self.module.Result(result.outputs, result.outcome)

    def llm_inference(self, node_id, _config, inputs):
        if isinstance(result := scripted("llm-inference", node_id, inputs), Failed):
            raise self.module.Failure(result.code, result.message)
        return result.outputs


def in_python(module, inputs):
    """As text, so that the order of keys counts, and 1 against 1.0."""
    try:
        return write_json(
            module.run(inputs, *[Effects(module)] * hasattr(module, "Effects"), all_digits=True)
        )
    except (module.Failure, getattr(module, "Veto", module.Failure)) as failure:
        return failure.code


def expected(program, inputs):
    result = in_engine(program, inputs)
    return result.code if isinstance(result, Failed) else write_json(result.output)
