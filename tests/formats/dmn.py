"""DMN models for tests, and their runs without a server."""

from xml.sax.saxutils import escape

from edgewise.formats.dmn.translation import translate
from edgewise_authoring.formats.dmn.writing import export_dmn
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


CAMUNDA = 'xmlns:camunda="http://camunda.org/schema/1.0/dmn"'


def file(*parts, namespace="urn:model", version="https://www.omg.org/spec/DMN/20230324/MODEL/", more=""):
    return f'<definitions xmlns="{version}" name="Model" namespace="{namespace}" {more}>{"".join(parts)}</definitions>'  # noqa: E501


def literal(text):
    return f"<literalExpression><text>{escape(text)}</text></literalExpression>"


def given(name, wanted="Any"):
    return f'<inputData id="{name}" name="{name}"><variable name="{name}" typeRef="{wanted}"/></inputData>'


def _requirements(tag, inner, names):
    return "".join(f'<{tag}><{inner} href="{"#" * ("#" not in name)}{name}"/></{tag}>' for name in names)


def decision(name, logic, *required, knows=()):
    needs = _requirements("informationRequirement", "requiredDecision", required)
    needs += _requirements("knowledgeRequirement", "requiredKnowledge", knows)
    return f'<decision id="{name}" name="{name}">{needs}{logic}</decision>'


def knowledge(name, parameters, body):
    logic = "".join(f'<formalParameter name="{each}"/>' for each in parameters) + body
    tag = "businessKnowledgeModel"
    return f'<{tag} id="{name}" name="{name}"><encapsulatedLogic>{logic}</encapsulatedLogic></{tag}>'


def table(columns, rules, policy="UNIQUE", outputs=("result",)):
    """A rule is its cells in a row."""

    def cells(tag, texts):
        return "".join(f"<{tag}><text>{escape(text)}</text></{tag}>" for text in texts)

    head = [
        f'<input label="{at}">{cells("inputExpression", [each])}</input>' for at, each in enumerate(columns)
    ]
    head += [f'<output name="{name}"/>' for name in outputs]
    count = len(columns)
    rows = [
        f"<rule>{cells('inputEntry', row[:count])}{cells('outputEntry', row[count:])}</rule>" for row in rules
    ]
    return f'<decisionTable hitPolicy="{policy}">{"".join(head + rows)}</decisionTable>'
