"""A file's item definitions, and the names by which it refers to types."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element

from edgewise.formats.building import FreeNames
from edgewise.formats.dmn.markup import Document, text_of, tidy
from edgewise_core.language.operators.standard import BUILT_IN_KINDS
from edgewise_core.nodes.dmn.items import Item, is_endless

_OTHER_SPELLINGS = {
    "dateTime": "date and time",
    "dayTimeDuration": "days and time duration",
    "yearMonthDuration": "years and months duration",
    **dict.fromkeys(("integer", "int", "long", "double", "decimal", "float"), "number"),
}


class TypeRefs:
    def __init__(self, document: Document, imported: Mapping[str, Item], prefixes: Mapping[str, str]) -> None:
        """`prefixes` has, by namespace, what stands before the names from each imported model."""
        self.unknown: list[str] = []
        """The names that were asked for and mean nothing. Whoever reports them takes them out."""
        self._qualifiers = {
            short: prefixes.get(namespace, "") for short, namespace in document.prefixes.items()
        }
        self._written = {tidy(each.get("name")): each for each in document.root.iterfind("itemDefinition")}
        self._names = FreeNames({*self._written, *imported})
        self.items = dict(imported)
        for name, definition in self._written.items():
            self.items[name] = self._item(definition)
        for name in [name for name in self.items if is_endless(name, self.items)]:
            self.items[name] = Item()
            self.unknown.append(name)

    def of(self, element: Element | None) -> str | None:
        """None allows any value."""
        return None if element is None else self._resolved(element.get("typeRef"))

    def result_of(self, function: Element | None) -> str | None:
        """What a function must give, if its type says so."""
        definition = self._written.get(self.of(function) or "")
        signature = None if definition is None else definition.find("functionItem")
        return None if signature is None else self._resolved(signature.get("outputTypeRef"))

    def _resolved(self, reference: str | None) -> str | None:
        name = tidy(reference)
        if name not in self._names.taken and ":" in name:  # in DMN 1.1, it is a name of XML
            short, _, local = name.partition(":")
            name = self._qualifiers.get(short, "") + local
        if name in self._names.taken:
            return name
        name = name.removeprefix("feel.")
        if (name := _OTHER_SPELLINGS.get(name, name)) in BUILT_IN_KINDS:
            return name
        if name.lower() not in ("", "any", "<undefined>"):
            self.unknown.append(name)
        return None

    def _item(self, definition: Element) -> Item:
        is_function = definition.find("functionItem") is not None
        item = Item(
            type="function" if is_function else self._resolved(text_of(definition, "typeRef")),
            fields={
                tidy(each.get("name")): self._item(each) for each in definition.iterfind("itemComponent")
            },
            allowed=text_of(definition.find("allowedValues")) or None,
            is_collection=definition.get("isCollection") in ("true", "1"),
        )
        if not (constraint := text_of(definition.find("typeConstraint"))):
            return item
        if not (item.is_collection or item.allowed or item.fields):
            return item.model_copy(update={"allowed": constraint})
        # It is about the whole list, and allowed values are about each item.
        base = self._names.take(f"{tidy(definition.get('name'))} unconstrained")
        self.items[base] = item
        return Item(type=base, allowed=constraint)
