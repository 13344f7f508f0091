"""How numbers that a float cannot hold reach code, and come back with all their digits."""

from collections import defaultdict
from decimal import Decimal

from edgewise_core.values import Json, JsonObject, is_number
from edgewise_core.values.numbers import DIGITS, JsonNumber, exact
from edgewise_core.values.wire import load_foreign
from edgewise_platform.marked_numbers import map_scalars, mark, unmarked_text

_LARGEST_NEAR = 10**12
"""Below this, the nearest float is off by less than 0.0001."""
_SAFE_IN_JAVASCRIPT = 2**53 - 1
_FLOAT_DIGITS, _LONGEST_FLOAT = 15, 17


def _is_near(number: Decimal) -> bool:
    """Whether its float can stand for it. That of 0.999…9 is 1.0, which code may return for other reasons."""
    near = float(number)
    is_telling = len(exact(near).normalize().as_tuple().digits) >= _FLOAT_DIGITS
    is_spelt_in_full = Decimal(f"{near:.{_LONGEST_FLOAT}g}") == number  # as C prints 0.1
    return abs(near) < _LARGEST_NEAR and (is_telling or is_spelt_in_full)


class Crossing:
    """A quotient such as 1/3 goes as its nearest float, and gets its digits back if that float is returned.

    Any other long number goes marked, and the sandbox gives it a type that does not mix with floats.
    """

    def __init__(self, inputs: JsonObject, *, to_javascript: bool) -> None:
        self._to_javascript = to_javascript
        numbers: list[JsonNumber] = []
        map_scalars(lambda each: numbers.append(each) if is_number(each) else None, inputs)
        fractions = {each for each in numbers if isinstance(each, Decimal)}
        alike = defaultdict[float, set[Decimal]](set)
        for number in numbers if fractions else ():
            alike[float(exact(number))].add(exact(number))
        self._by_float = {
            float(each): each for each in fractions if len(alike[float(each)]) == 1 and _is_near(each)
        }
        self.digits = 0
        """The precision in which sums and products of the marked numbers are exact; 0 if there are none."""
        self.inputs: JsonObject = map_scalars(self._sent, inputs)

    def _sent(self, value: Json) -> Json:
        is_unsafe = self._to_javascript and type(value) is int and abs(value) > _SAFE_IN_JAVASCRIPT
        if not (is_unsafe or isinstance(value, Decimal)):
            return value
        if not is_unsafe and float(value) in self._by_float:
            return float(value)
        self.digits = max(self.digits, DIGITS + 2 * len(str(value)))
        return mark(value)

    def read(self, returned: str) -> Json:
        """Raises ValueError."""
        value = load_foreign(unmarked_text(returned.encode()))
        return map_scalars(self._restored, value) if self._by_float else value

    def _restored(self, value: Json) -> Json:
        return self._by_float.get(value, value) if type(value) is float else value
