"""The tokens of a question, as the grammar works through them."""

from dataclasses import dataclass, field
from typing import Any

from edgewise.models.selections import Top


@dataclass(frozen=True, slots=True)
class Token:
    symbol: str
    start: int
    end: int
    value: Any = ""
    text: str = ""
    lead: frozenset[str] = field(default_factory=frozenset)
    """The fillers between it and the token before, and `VAGUE` if one of them is."""
    is_denied: bool = False
    """As the author is in "by anyone but Ada"."""

    def follows(self, *words: str) -> bool:
        return not self.lead.isdisjoint(words)


@dataclass(slots=True)
class Stream:
    tokens: list[Token]
    is_of_one_workflow: bool = False
    is_of_a_field: bool = False
    place: int = 0
    unread: list[Token] = field(default_factory=list)
    top: Top | None = None
    """The ranking, wherever in the question it was asked for."""

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[max(min(self.place + ahead, len(self.tokens) - 1), 0)]

    def at(self, *symbols: str, ahead: int = 0) -> bool:
        return self.peek(ahead).symbol in symbols

    def take(self, *symbols: str) -> Token | None:
        if not self.at(*symbols):
            return None
        self.place += 1
        return self.tokens[self.place - 1]

    def pass_over(self) -> None:
        """The next token fits nowhere."""
        if not self.at("end"):
            self.unread.append(self.peek())
            self.place += 1

    def has(self, *symbols: str) -> bool:
        return any(token.symbol in symbols for token in self.tokens[self.place :])

    def extract(self, *symbols: str) -> list[Token]:
        """Takes tokens whose place in the question does not matter."""
        rest = self.tokens[self.place :]
        self.tokens = [*self.tokens[: self.place], *(token for token in rest if token.symbol not in symbols)]
        return [token for token in rest if token.symbol in symbols]

    def rank_by(self, top: Top, token: Token) -> None:
        if self.top:
            self.unread.append(token)
        self.top = self.top or top
