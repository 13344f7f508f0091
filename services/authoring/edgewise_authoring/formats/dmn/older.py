"""The boxed expressions that came with DMN 1.4, as contexts that mean the same in 1.3."""

from edgewise_authoring.formats.dmn.model import unsayable
from edgewise_core.nodes.dmn import boxed as b


def as_context(box: b.ConditionalBox | b.FilterBox | b.ForBox | b.SomeBox | b.EveryBox) -> b.ContextBox:
    entries: dict[str, b.Logic]
    if isinstance(box, b.ConditionalBox):
        entries = {"box_test": box.if_, "box_then": _function(box.then), "box_else": _function(box.else_)}
        result = f"if {_is_truth('box_test')} then (if box_test then box_then() else box_else()) else null"
    elif isinstance(box, b.FilterBox):
        if not isinstance(box.match, str):
            raise unsayable("in version 1.3 a filter whose test is a box", "Write the test as a formula.")
        test = f"({box.match}\n)"
        entries = {"box_items": box.filter}
        result = f"if box_items[({_is_truth(test)}) = false] = [] then box_items[{test} = true] else null"
    else:
        body = (
            box.return_
            if isinstance(box, b.ForBox)
            else box.some
            if isinstance(box, b.SomeBox)
            else box.every
        )
        entries = {"box_items": box.in_, "box_body": _function(body, box.each, "partial")}
        result = "for box_item in box_items return box_body(box_item, partial)"
        if not isinstance(box, b.ForBox):
            entries["box_tests"], function = result, "any" if isinstance(box, b.SomeBox) else "all"
            are_truths = f"every box_test in box_tests satisfies {_is_truth('box_test')}"
            result = f"if ({are_truths}) then {function}(box_tests) else null"
    context = [b.Entry(name=name, value=value) for name, value in entries.items()]
    return b.ContextBox(context=context, result=result, type=box.type)


def _is_truth(value: str) -> str:
    return f"{value} = null or {value} instance of boolean"


def _function(body: b.Logic, *parameters: str) -> b.FunctionBox:
    return b.FunctionBox(parameters=[b.Variable(name=name) for name in parameters], body=body)
