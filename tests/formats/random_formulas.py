"""Random formulas with every construct of FEEL. They use few names, so that one often hides another."""

import re

# In a form, N is a number, T a test, L a list of numbers, C a list of contexts, D a date and A anything.
FORMS = {
    "number": [
        *("(N + N)", "(N - N)", "(N * N)", "(N / 3)", "(N / N)", "-(N)", "sum(L)", "count(C)", "(L)[1]"),
        *("(L)[N]", "(if T then N else N)", "get or else(a, N)", "(D - D).days", "(D).month", "[N..9].start"),
        *("{a: N, b: N + a}.b", "{b: N, a: {a: N, b: N}.b}.a", "(function(a, b) N)(N, N)"),
        *(
            "(function(a: number, b) N)(b: N, a: [N])",
            "{f: function(a) if a < 1 then N else f(a - 1), b: f(2)}.b",
        ),
        *("{f: function() b, b: N, a: f()}.a", "{f: function() b, a: f(), b: N}.a", "{f: abs, a: f(N)}.a"),
    ],
    "test": [
        *(
            "(N < N)",
            "(N = N)",
            "(T and T)",
            "(T or T)",
            "not(T)",
            "((N + 1) in (1, > 2, [N..N]))",
            "(D >= D)",
        ),
        *("((N + 1) between N and N)", "(some a in L satisfies T)", "(every a in L, b in L satisfies T)"),
        *("is defined(a)", "is defined((C)[1].b)", "(A instance of list<number>)", "(A != null)", "(N in L)"),
        'matches(string(N), "^\\\\d+$")',
    ],
    "list": [
        *("[N, N]", "(for a in L return N)", "(for a in 1..2, b in a..0 return N)", "(L)[item > N]", "(C).a"),
        *("(for b in L return sum(partial) + N)", "sort(L, function(a, b) a > b)"),
        "(for f in (for a in L return function() a + N) return f())",
    ],
    "contexts": ["[{a: N, b: N}, {a: N}]", "(C)[a > N]", "(C)[T]", "[{item: N, a: N}][item > N]"],
    "date": ['(D + @"P1M")', "(if T then D else D)", '(for a in @"2026-01-30"..@"2026-02-02" return a)[-2]'],
    "any": ["N", "T", "L", "C", "D", "[A, A]", "{a: A}", "string(A)", "null"],
}
SIMPLE = {
    "number": ["input.n", "input.n", "0.1", "1", "2", "0"],
    "test": ["true", "false", "(input.n > 0.1)"],
    "list": ["[1, 0.2, 3]", "[]", "[input.n]"],
    "contexts": ["[{a: 1, b: 2}, {a: 3}]"],
    "date": ['@"2026-01-31"', "today()"],
    "any": ["input.n", '"a"', "null"],
}
KINDS = dict(zip("NTLCDA", FORMS, strict=True))


class Formulas:
    def __init__(self, random, others=(), wildness=0):
        """The others are further things to read, of any type."""
        self.random, self.others, self.wildness = random, list(others), wildness

    def of(self, kind, depth):
        if self.random.random() < self.wildness:
            if self.others:
                return self.random.choice(self.others)
            kind = "any"
        if not depth or self.random.random() < 0.1:
            is_named = kind == "number" and self.random.random() < 0.2
            return (
                f"get or else({self.random.choice('ab')}, 1)"
                if is_named
                else self.random.choice(SIMPLE[kind])
            )
        form = self.random.choice(FORMS[kind])
        return re.sub(r"\b[NTLCDA]\b", lambda hole: self.of(KINDS[hole[0]], depth - 1), form)

    def whole(self, kind, depth):
        """Its names are sure to be known."""
        return f"(function(a, b) {self.of(kind, depth)})(2, 0.5)"
