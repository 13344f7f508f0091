"""Takes out of a page what its readers do not see, by attribute, inline style or its own style sheets."""

import re
from collections.abc import Iterable
from contextlib import suppress

import cssselect2
import tinycss2
from lxml import html
from tinycss2.ast import Node

_BROWSERS_OWN = """
    head, script, style, template, noscript, svg, iframe, object, datalist, noembed, noframes,
    dialog:not([open]), [hidden] { display: none !important }"""
_ZERO = re.compile(r"0*\.?0+(?:[a-z]*|%)")
_SPECK = re.compile(rf"{_ZERO.pattern}|(?:1|0?\.[0-9]+)p[xt]")
_CUT = re.compile("hidden|clip")
_NO_SCALE = re.compile(r"scale[xy]?\(0(?:, ?0)?\)")
_NO_AREA = re.compile(r"rect\((?:[01](?:px)?[ ,]*){4}\)|inset\((?:50|100)%\)|circle\(0(?:px|%)?\)")
_NO_INK = re.compile(
    r"transparent|#[0-9a-f]{3}0|#[0-9a-f]{6}00|(?:rgb|hsl)a?\((?:(?:[^,]*,){3}|.*/) ?0*\.?0%?\)"
)
_FAR_OUT = re.compile(r"-[0-9]{3,}(?:\.[0-9]+)?r?em|-(?:999|[0-9]{4,})(?:\.[0-9]+)?p[xt]")
_RELATIVE = re.compile(r"[0-9.]+(?:em|%)|inherit")
_SIZE_IN_FONT = re.compile(r"(?<![^ ])(?:0(?=[ /])|[0-9.]+(?:[a-z]+|%))")
_SHOWING = {"display", "visibility", "opacity"}
_Declarations = list[tuple[bool, str, str]]


def drop_hidden(root: html.HtmlElement) -> None:
    matcher = cssselect2.Matcher()
    sheets = (each for each in root.iter("style") if each.get("media", "").strip().lower() != "print")
    for sheet in (
        _BROWSERS_OWN,
        *(each.text or "" for each in sheets if not each.xpath("ancestor::noscript")),
    ):
        _add_rules(matcher, sheet)
    hidden = []
    waiting = [(cssselect2.ElementWrapper.from_html_root(root), "visible", "medium", True)]
    while waiting:
        wrapper, visibility, size, has_ink = waiting.pop()
        element = wrapper.etree_element
        declared = [each for *_, pseudo, found in matcher.match(wrapper) if not pseudo for each in found]
        declared += _declarations(element.get("style", ""))
        style = {name: value for _, name, value in sorted(declared, key=lambda each: each[0])}
        # Scripts show a page that hides itself while it loads.
        if element.tag in ("html", "body"):
            style = {}
        if _hides_all(style):
            hidden.append(element)
            continue
        # These three are inherited, and a child may set them back.
        visibility = visibility if style.get("visibility", "inherit") == "inherit" else style["visibility"]
        size = size if _is_relative(own := style.get("font-size", "inherit")) else own
        if style.get("color", "inherit") != "inherit":
            is_painted = any(
                name.endswith(("background-clip", "text-stroke", "text-shadow")) for name in style
            )
            has_ink = is_painted or not _NO_INK.fullmatch(style["color"])
        if visibility in ("hidden", "collapse") or _SPECK.fullmatch(size) or not has_ink:
            element.text = None
            for child in element:
                child.tail = None
        waiting += ((child, visibility, size, has_ink) for child in wrapper.iter_children())
    for element in hidden:
        element.drop_tree()


def _is_relative(size: str) -> bool:
    return bool(_RELATIVE.fullmatch(size)) and not _ZERO.fullmatch(size)


def _hides_all(style: dict[str, str]) -> bool:
    def any_is(pattern: re.Pattern[str], *names: str) -> bool:
        return any(pattern.fullmatch(style.get(name, "")) for name in names)

    is_animated = bool(style.keys() & {"animation", "animation-name", "transition"})
    return (
        style.get("display") == "none"
        or (any_is(_ZERO, "opacity") and not is_animated)
        or (any_is(_NO_SCALE, "transform") and not is_animated)
        or (any_is(_CUT, "overflow", "overflow-y") and any_is(_SPECK, "height", "max-height"))
        or (any_is(_CUT, "overflow", "overflow-x") and any_is(_SPECK, "width", "max-width"))
        or (
            style.get("position", "static") != "static" and any_is(_FAR_OUT, "left", "top", "right", "bottom")
        )
        or any_is(_FAR_OUT, "text-indent")
        or (any_is(_FAR_OUT, "margin-left", "margin-top") and not any("padding" in name for name in style))
        or any_is(_NO_AREA, "clip", "clip-path")
        or style.get("content-visibility") == "hidden"
    )


def _add_rules(matcher: cssselect2.Matcher, sheet: str | list[Node], *, is_conditional: bool = False) -> None:
    """What is shown at some width of the screen is kept, so a conditional rule may show but not hide."""
    for rule in tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True):
        if (
            rule.type == "at-rule"
            and rule.lower_at_keyword in ("media", "supports", "layer")
            and rule.content
        ):
            condition = tinycss2.serialize(rule.prelude).strip().lower()
            if condition != "print":
                _add_rules(matcher, rule.content, is_conditional=is_conditional or "(" in condition)
        elif rule.type == "qualified-rule":
            declared = _declarations(rule.content)
            if is_conditional:
                declared = [d for d in declared if d[1] in _SHOWING and d[2] not in ("none", "hidden", "0")]
            with suppress(cssselect2.SelectorError):  # browsers skip such a rule too
                for selector in cssselect2.compile_selector_list(rule.prelude):
                    matcher.add_selector(selector, declared)


def _declarations(block: str | Iterable[Node]) -> _Declarations:
    declared = [
        (each.important, each.lower_name, tinycss2.serialize(each.value).strip().lower())
        for each in tinycss2.parse_blocks_contents(block, skip_comments=True)
        if each.type == "declaration"
    ]
    return [
        (is_important, "font-size", size[0])
        if name == "font" and (size := _SIZE_IN_FONT.search(value))
        else (is_important, name, value)
        for is_important, name, value in declared
    ]
