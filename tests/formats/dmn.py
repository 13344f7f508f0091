"""DMN models for tests, and their runs without a server."""

from edgewise_authoring.formats.dmn.export.writing import export_dmn
from edgewise_authoring.formats.dmn.translation import translate
from edgewise_core.analysis.completion import complete
from edgewise_core.language.scope import REVISION
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.running.behaviour import Trace
from edgewise_core.running.program import VersionRef, compile_program
from edgewise_core.running.results import Failed
from edgewise_core.running.setup import Setup
from edgewise_core.running.walk import Walk
from edgewise_core.values.limits import Limits
from edgewise_core.values.wire import as_plain
from tests.core.support import CONTEXT


class Model:
    """As an import leaves it."""

    def __init__(self, content, *imported):
        others = {each.namespace: each.canvas for each in imported}
        translation = translate(content.encode() if isinstance(content, str) else content, Limits(), others)
        self.namespace, self.losses = translation.origin_id, translation.losses
        self.canvas = complete(translation.canvas, Catalog(), None)
        self.services = translation.services
        self._programs = {}

    def program(self, service=None):
        if service not in self._programs:
            canvas = self.services[service] if service else self.canvas
            self._programs[service] = compile_program(VersionRef("model", 1), canvas, Catalog(), Limits())
        return self._programs[service]

    def run(self, inputs=None, outputs=None, service=None):
        """Its output, or how it failed. `steps` then has each node's result."""
        setup = Setup(context=CONTEXT, limits=Limits(), revision=REVISION, outputs=outputs)
        walk = Walk(self.program(service), inputs or {}, setup, trace := Trace())
        walk.advance()
        self.steps = {key.node_id: result for key, result in trace.results.items()}
        result = walk.ending.result
        return result if isinstance(result, Failed) else as_plain(result.output)

    def exported(self):
        return export_dmn(self.program().flow, self.namespace)

    def again(self):
        return Model(self.exported())
