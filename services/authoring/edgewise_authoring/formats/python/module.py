"""A whole module: the workflow's function, those of its sub-workflows, `run`, and what they need."""

import ast
from collections.abc import Iterator

from edgewise_authoring.formats.python.body import Body
from edgewise_authoring.formats.python.constants import Constants
from edgewise_authoring.formats.python.patterns import Schemas
from edgewise_authoring.formats.python.protocol import Protocol, is_delegated
from edgewise_authoring.formats.python.signature import Parameter, Signature
from edgewise_authoring.formats.python.source import (
    CannotExport,
    Names,
    call,
    dictionary,
    docstring,
    laid_out,
    literal,
    suite,
)
from edgewise_authoring.formats.python.support import support_for
from edgewise_authoring.formats.python.variables import Lowered, Variables
from edgewise_core.canvas import OK
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.nodes.sub_workflow import Call
from edgewise_core.running.program import Program
from edgewise_core.values import JsonObject, schemas
from edgewise_platform.refusals import Invalid

_DIVIDER = "# The rest is support: the rules by which the steps above work, as Edgewise itself has them."
_LAST_DIVIDER = "# This workflow's contracts and operators."
_ABOUT_RUN = (
    "Gives the workflow's output, or raises Failure.",
    "A long fraction comes as the nearest float, or with all_digits as a Decimal.",
)
_NOT_KEPT = "Each call is a conversation of its own: the state is not kept for the next."


def export_python(program: Program) -> str:
    """Refuses a workflow that has parts with no equal in plain Python, and names each."""
    module = _Module(program)
    try:
        code, ending = ("\n\n\n".join(map(laid_out, parts())) for parts in (module.parts, module.last_parts))
        if module.obstacles:
            more = f" ({len(module.obstacles) - 1} more in diagnostics.)" if module.obstacles[1:] else ""
            raise Invalid("cannot_export", module.obstacles[0].message + more, diagnostics=module.obstacles)
        tree = ast.parse(f"{code}\n{ending}")
        compile(tree, "exported", "exec")
    except (SyntaxError, RecursionError, MemoryError):
        detail = "Python cannot nest this deeply. Move a part to a node or a sub-workflow of its own."
        raise Invalid("cannot_export", detail) from None
    support = support_for(tree, module.constants.operators)
    canvas, (workflow_id, version) = program.flow.canvas, program.ref
    origin = f"Version {version} of {workflow_id}, exported from Edgewise. It needs Python 3.11 or later."
    head = "\n".join([*docstring(canvas.name, origin), "", laid_out(support.head)])
    return "\n\n\n".join([head, code, _DIVIDER, *support.definitions, _LAST_DIVIDER, ending]) + "\n"


def _programs_in(program: Program, found: dict[Program, None]) -> dict[Program, None]:
    """Each after those that it calls."""
    for callee in _callees(program).values():
        if callee not in found:
            _programs_in(callee, found)
    found[program] = None
    return found


def _callees(program: Program) -> dict[str, Program]:
    configs = (step.config for step in program.flow.steps if step.id in program.flow.reachable)
    return {each.workflow_id: program.callees[each.workflow_id] for each in configs if isinstance(each, Call)}


def _state_fields(program: Program, schema: JsonObject) -> JsonObject:
    return {
        name: Schemas(schema).plain(each) | {key: each[key] for key in ("default", "reducer") if key in each}
        for name, each in program.state_fields.items()
    }


class _Module:
    def __init__(self, top: Program) -> None:
        self.obstacles: list[Diagnostic] = []
        self._top, self._programs, names = top, list(_programs_in(top, {})), Names()
        self.constants = Constants(names)
        self._lowered = {each: Lowered(each) for each in self._programs}
        self._protocol = Protocol(
            top.reachable_nodes(), needs_context=any(each.needs_context for each in self._lowered.values())
        )
        self._contracts: dict[str, JsonObject] = {}
        functions = {
            each: names.take(each.flow.canvas.name or each.ref.workflow_id, "workflow")
            for each in reversed(self._programs)
        }
        self._schemas = {
            (each, part): self._constant(
                each, part, names.take(f"{name[:30]} {part}", "OF", is_constant=True)
            )
            for each, name in functions.items()
            for part in ("input", "state", "output")
        }
        self._names = {each: Names(names) for each in self._programs}
        self._signatures: dict[Program, Signature] = {}
        for each in self._programs:
            self._signatures[each] = self._signature(each, functions[each])

    def parts(self) -> Iterator[list[str]]:
        signature = self._signatures[self._top]
        yield from map(self._function, reversed(self._programs))
        parameters = ["inputs: JsonObject", *['effects: "Effects"'] * signature.takes_effects]
        header = f"def {call('run', *parameters, '*', 'all_digits: bool = False')} -> JsonObject"
        function = f"({signature.name}.all_digits if all_digits else {signature.name})"
        result = signature.call_with(function, "inputs") + ".output" * signature.has_outcomes
        yield suite(header, [*docstring(*_ABOUT_RUN), f"return {result}"])
        if signature.takes_effects:
            yield self._protocol.lines()

    def last_parts(self) -> Iterator[list[str]]:
        """Those that need the support as the module loads. Writing the others shows what they are."""
        yield from self.constants.parts()
        yield [f"{each.name} = for_callers({each.name})" for each in self._signatures.values()]
        if self._contracts:
            yield [f"{name}: JsonObject = {literal(schema)}" for name, schema in self._contracts.items()]

    def _refuse(self, program: Program, place: Place, what: str, why: str) -> None:
        where = "" if program is self._top else f" in {program.ref.workflow_id}"
        message = f"{what}{where} cannot be exported. {why}."
        self.obstacles.append(
            place.error("cannot_export", message, "Change it, or export the workflow as JSON.")
        )

    def _constant(self, program: Program, part: str, name: str) -> str | None:
        """Adds a schema of the contract to the module, unless it allows everything."""
        written = getattr(program.flow.canvas.contract, part) or {}
        try:
            rules = _state_fields(program, written) if part == "state" else Schemas(written).plain(written)
        except CannotExport as obstacle:
            self._refuse(program, Place(field=f"contract.{part}"), f"The {part}", str(obstacle))
            return None
        if rules in ({}, {"type": "object"}, {"type": "object", "properties": {}}):
            return None
        self._contracts[name] = rules
        return name

    def _signature(self, program: Program, name: str) -> Signature:
        flow, names = program.flow, self._names[program]
        declared, required = schemas.properties(flow.input_schema), schemas.required(flow.input_schema)
        read = {path.head for path in self._lowered[program].reads if path.root == "input"}
        given = {
            port
            for caller in self._programs
            for step in caller.flow.steps
            if isinstance(step.config, Call) and caller.callees.get(step.config.workflow_id) is program
            for port in step.node.inputs
        }
        rules = self._contracts.get(self._schemas[program, "input"] or "", {})
        has_whole_read = any(path.root == "input" and not path.parts for path in self._lowered[program].reads)
        takes_keywords = (
            not has_whole_read
            and read | given | required <= declared.keys()
            and rules.keys() <= {"type", "properties", "required"}
        )
        takes_effects = (
            self._lowered[program].needs_context
            or any(is_delegated(step) for step in flow.steps if step.id in flow.reachable)
            or any(self._signatures[callee].takes_effects for callee in _callees(program).values())
        )
        parameters = {
            key: Parameter(names.take(key, "input"), each, key in required) for key, each in declared.items()
        }
        return Signature(
            name, parameters, takes_keywords, takes_effects, flow.canvas.contract.outcomes != [OK]
        )

    def _function(self, program: Program) -> list[str]:
        signature, flow = self._signatures[program], program.flow
        state, output = self._schemas[program, "state"], self._schemas[program, "output"]

        def returning(fields: str, outcome: str) -> str:
            fields = call("checked", fields, output, '"invalid_output"') if output else fields
            return f"return {call('Result', fields, outcome) if signature.has_outcomes else fields}"

        variables = Variables(
            self._lowered[program], signature, self._names[program], self._protocol.methods, self.constants
        )
        callees = {workflow_id: self._signatures[callee] for workflow_id, callee in _callees(program).items()}
        body = Body(self._lowered[program], variables, callees, returning)
        lines = [
            *self._about(program),
            *self._admission(program),
            *(
                [f"state = {call('State', state, is_binary='True' if variables.is_binary else None)}"]
                if state
                else []
            ),
            *body.lines(),
        ]
        for node_id, why in body.obstacles.items():
            self._refuse(
                program, Place(node_id if program is self._top else None), flow.nodes[node_id].title, why
            )
        for name, why in body.binding_obstacles.items():
            self._refuse(program, Place(field=f"contract.output_bindings.{name}"), f"The output {name}", why)
        return suite(signature.header, lines)

    def _about(self, program: Program) -> list[str]:
        canvas, signature = program.flow.canvas, self._signatures[program]
        described = (
            f"{each.name if signature.takes_keywords else key}: {text}"
            for key, each in signature.parameters.items()
            if (text := each.json_schema.get("description") or each.json_schema.get("title"))
        )
        outcomes = f"Its outcome is one of: {', '.join(canvas.contract.outcomes)}." * signature.has_outcomes
        remembers = any(each.get("scope") == "conversation" for each in program.state_fields.values())
        title = canvas.name.strip() or program.ref.workflow_id
        return docstring(title, canvas.description, "\n".join(described), outcomes, _NOT_KEPT * remembers)

    def _admission(self, program: Program) -> list[str]:
        """Fills in the defaults, and checks the inputs against the contract."""
        signature, schema = self._signatures[program], self._schemas[program, "input"]
        lines, given = [], dictionary((key, each.name) for key, each in signature.parameters.items())
        if not signature.takes_keywords:
            given = "inputs"
            if defaults := schemas.defaults(program.flow.input_schema):
                lines.append(f"inputs = with_defaults(inputs, {literal(defaults)})")
        return lines + ([call("checked", given, schema, '"invalid_inputs"')] if schema else [])
