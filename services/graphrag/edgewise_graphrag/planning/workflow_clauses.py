"""The grammar of what is said about a whole workflow.

clauses = clause {["and" | "but" | "or"] clause}       "or" binds more tightly
clause  = event | ranking | ["not"] (state | name | calls | duplicates | [quantity] phrase [quantity "times"])
"""

from edgewise.models.selections import (
    AllMet,
    AnyMet,
    Compare,
    Criterion,
    Has,
    Is,
    Measure,
    NoneMet,
    Relation,
    Top,
    all_of,
    any_of,
    is_,
)
from edgewise_graphrag.planning.events import event_at, happened
from edgewise_graphrag.planning.lexicon import CALLING, EXCEPTING, VAGUE, vague_among, words
from edgewise_graphrag.planning.node_phrases import LAST, phrase
from edgewise_graphrag.planning.quantities import bounds_of
from edgewise_graphrag.planning.simple_phrases import (
    HAVING,
    QUALITIES,
    VERBS,
    both,
    denied,
    starts_a_phrase,
    unless_any,
)
from edgewise_graphrag.planning.stream import Stream, Token

_SIZE = Measure(of=Has(has="nodes"))
_TWO = 2
TRIGGERS = {"start_on_schedule": "schedule", "start_on_webhook": "webhook"}
_BEING = ("is", "are", "was", "were", "that", "which", "can", "do", "does")
_TIES = words("in inside within of for per as about from by into against each every while when")


def workflow_named(token: Token) -> Criterion:
    return is_("workflow", *(each.id for each in token.value))


class Clauses:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._verb = ""
        """Of the clause before, which a list goes on with: "write to Sheets and Airtable"."""
        self._last_node: Has | None = None
        self._last_counted: Measure | None = None
        """For "fewer than 3 steps or more than 50"."""

    def read(self) -> Criterion | None:
        stream, groups, is_denied = self._stream, list[list[Criterion]](), False
        while not stream.at("end"):
            self._refuse_vagueness()
            joint = stream.take("and", "but", "or", "comma")
            if not joint:
                self._refuse_relations()
            if stream.take("workflows", "both", "beforehand", "afterwards") or stream.at("end"):
                if stream.peek(-1).symbol in ("beforehand", "afterwards") and not stream.has(
                    "before", "after"
                ):
                    stream.unread.append(stream.peek(-1))
                continue
            is_listed = (
                joint is not None
                and joint.symbol != "but"
                and starts_a_phrase(stream)
                and not stream.at(*VERBS)
            ) and not stream.peek().follows(*HAVING, *_BEING, "with")
            self._verb = self._verb if is_listed else ""
            if is_denied and stream.peek().text.lower().startswith(EXCEPTING) and stream.at("not"):
                groups.append([self._exception(groups.pop()[-1])])
                continue
            place, goes_on_denying = stream.place, is_listed and is_denied
            clause = self._clause()
            if stream.place == place:
                stream.pass_over()
            if clause is None:
                continue
            is_denied = goes_on_denying or stream.tokens[place].symbol == "not"
            clause = denied(clause) if goes_on_denying else clause
            if joint and joint.symbol == "or" and groups and not goes_on_denying:
                groups[-1].append(clause)
            else:
                groups.append([clause])
        self._refuse_vagueness()
        return all_of(*(any_of(*group) for group in groups))

    def _exception(self, denial: Criterion) -> Criterion:
        """As in "no trigger other than a webhook"."""
        stream, word = self._stream, self._stream.peek()
        stream.place += 1
        match denial, phrase(stream):
            case NoneMet(none=[Has(has="nodes", where=kind)]), (allowed, _):
                others = Has(has="nodes", where=both(kind, denied(allowed)))
                return both(Has(has="nodes", where=allowed), denied(others))
        stream.unread.append(word)
        return denial

    def _refuse_vagueness(self) -> None:
        """A question such as "which workflows are big" has only fillers, and does not ask for them all."""
        stream, token = self._stream, self._stream.peek()
        is_bare = stream.place == 0 or stream.at("workflows", "and", "but", "or", ahead=-1)
        if is_bare and stream.at("end", "and", "but", "or") and token.follows(VAGUE):
            stream.unread.append(
                Token("unknown", token.start, token.start, text=" ".join(sorted(vague_among(token.lead))))
            )

    def _refuse_relations(self) -> None:
        """In "a wait for each request", two steps are tied in a way that is not known."""
        stream, token = self._stream, self._stream.peek()
        is_between_steps = (
            stream.place > 0 and stream.at("thing", "does", "nodes", ahead=-1) and stream.at("thing", "does")
        )
        if is_between_steps and (ties := token.lead.intersection(_TIES)) and not token.follows(*HAVING):
            stream.unread.append(Token("unknown", token.start, token.start, text=min(ties)))
        # In "where an agent uses a database", it is the step that does, and not the workflow.
        if is_between_steps and stream.peek(-1).follows("where", "whose") and token.follows(*HAVING):
            stream.unread.append(token)

    def _clause(self) -> Criterion | None:
        stream = self._stream
        place = stream.place
        if stream.at("ran") and stream.peek().follows("when", "whenever"):
            return None  # it tells of the clause before, and of no run that there was
        if event := event_at(stream):
            node = None
            is_active = event.kind == "changes" and not event.tokens[-1].follows("was", "were", "been")
            if (
                is_active
                and event.of("change")
                and starts_a_phrase(stream)
                and stream.peek().follows("a", "an", "the")
            ):
                node = found[0] if (found := phrase(stream)) else None
                while token := stream.take("time", "version", "author"):
                    event.tokens.append(token)
            return happened(stream, "workflows", event, node)
        if stream.at("most", "biggest", "ranked"):
            return self._ranking()
        if negation := stream.take("not"):
            stream.take("workflows")
            clause = self._denial(negation)
        else:
            clause = self._property() or self._having(is_denied=False)
        if clause is None and not stream.top:
            stream.place = place
        return clause

    def _denial(self, negation: Token) -> Criterion | None:
        stream = self._stream
        if stream.take("both"):
            first = self._having(is_denied=True)
            second = self._having(is_denied=True) if stream.take("and") else None
            return denied(both(first, second)) if first and second else None
        if stream.at("feature") and stream.peek().value == "authentication" and self._last_node:
            stream.place += 1  # "has a webhook but no authentication" is said of the webhook
            return Has(
                has="nodes", where=both(self._last_node.where, denied(is_("feature", "authentication")))
            )
        clause = self._property() or self._having(is_denied=True)
        match clause:
            case Has(has="nodes", where=AllMet(all=[*own, Has(has="later" | "earlier") as placed])) if (
                negation.text.lower() in ("no", "without") and not placed.avoiding
            ):
                # "No approval before an email" speaks of the emails that there are.
                other_way: Relation = "earlier" if placed.has == "later" else "later"
                lacking = denied(Has(has=other_way, where=all_of(*own), within=placed.within))
                return Has(has="nodes", where=both(placed.where, lacking))
        return denied(clause) if clause else None

    def _property(self) -> Criterion | None:
        stream = self._stream
        if stream.take("live"):
            return is_("state", "live", "ahead")
        if token := stream.take("rollout"):
            return is_("rollout", *filter(None, [token.value]))
        if token := stream.take("unpublished"):
            if stream.take("unpublished"):  # as in "the draft is ahead of production"
                return is_("state", "ahead")
            is_of_a_draft = (
                token.follows("have", "has", "with") or "ahead" in token.text or "behind" in token.text
            )
            return is_("state", "ahead" if is_of_a_draft else "unpublished")
        if token := stream.take("tag"):
            stream.take("tagged")
            return is_("tag", *token.value)
        if stream.at("tagged", "named") and stream.at(
            "tag", "unknown", "quoted", "thing", "does", "workflow", "node", "live", ahead=1
        ):
            word, value = stream.peek(), stream.peek(1).text.strip("\"'“”`")[:255] or "-"
            stream.place += 2
            return is_("tag", value) if word.symbol == "tagged" else Is(attribute="name", contains=value)
        if stream.take("tagged") or (stream.peek().value == "tag" and stream.take("attribute")):
            return Is(attribute="tag")
        if stream.take("duplicates"):
            stream.take("other"), stream.take("workflows")
            original = stream.take("workflow")
            return Has(has="duplicates", where=workflow_named(original) if original else None)
        if stream.take("mismatch"):
            stream.take("edges")
            return Has(has="edges", where=is_("feature", "mismatch"))
        if token := stream.take("field"):
            stream.take("fields", "inputs", "outputs")
            return Has(has="fields", where=is_("name", *token.value))
        if stream.at("fields", "inputs", "outputs") and stream.at("field", "quoted", "named", ahead=1):
            stream.place += 1 + stream.at("named", ahead=1)
            name = stream.take("field", "quoted", "unknown")
            return (
                Has(
                    has="fields",
                    where=is_(
                        "name", *(name.value if name.symbol == "field" else [name.value or name.text[:255]])
                    ),
                )
                if name
                else None
            )
        return self._calls()

    def _calls(self) -> Criterion | None:
        stream, place = self._stream, self._stream.place
        is_direct = stream.take("directly")
        word = stream.take("callers", "depends")
        if word and word.symbol == "depends" and starts_a_phrase(stream):
            return self._having(is_denied=False)
        other = stream.take("workflow")
        is_any = not other and bool(word or stream.peek().follows(*CALLING)) and stream.take("other")
        if not (other or is_any or (word and word.symbol == "callers")):
            stream.place = place
            return None
        stream.take("workflows")
        is_passive = stream.take("callers", "named") or (stream.at("end") and stream.peek().follows("used"))
        if other and not word and is_passive:  # as in "where is it used"
            return Has(has="callees", where=workflow_named(other))
        if other and not word and other.follows("does") and stream.at("workflow"):  # as in "does A call B"
            return workflow_named(other)
        is_its_object = (
            other is not None and stream.peek().follows(*CALLING) and other.follows("does", "do", "that")
        )
        is_its_object |= bool(
            other and word and word.text.lower().startswith(("call ", "dependenc", "deps", "callees"))
        )
        is_its_object |= other is not None and not word and stream.take("depends") is not None
        is_called = (
            word is not None
            and word.symbol == "callers"
            and (not other or "by" in word.text or "from" in word.text)
        )
        if other and not (word or is_its_object or other.follows(*CALLING)):
            return workflow_named(other)
        is_direct = is_direct or stream.take("directly")
        relation: Relation = "callers" if is_called or is_its_object else "callees"
        return Has(
            has=relation, where=workflow_named(other) if other else None, within=1 if is_direct else None
        )

    def _ranking(self) -> Criterion | None:
        stream, place = self._stream, self._stream.place
        word = stream.peek()
        stream.place += 1
        if word.symbol == "biggest" and stream.at(*QUALITIES) and not stream.peek().lead:
            stream.place = place  # "the longest timeout" is a step's
        elif word.symbol == "biggest":
            stream.rank_by(Top(by=_SIZE, order=word.value), word)
        elif (measure := self._counted()) is None:
            stream.place = place
        elif word.symbol == "ranked" and stream.top:
            stream.top.by = measure
        else:
            stream.rank_by(Top(by=measure, order=word.value or "most", count=1 if word.value else None), word)
        return None

    def _counted(self, *, is_denied: bool = False) -> Measure | None:
        stream = self._stream
        if stream.take("callers"):
            stream.take("other"), stream.take("workflows")
            return Measure(of=Has(has="callers"))
        if token := stream.take("edges", "branches"):
            return Measure(
                of=Has(has="edges", where=is_("feature", "branch") if token.symbol == "branches" else None)
            )
        is_of_a_count = stream.at("most", "quantity", "number", "ranked", "not", ahead=-1)
        if (
            stream.at("inputs", "outputs", "fields")
            and is_of_a_count
            and not stream.peek(1).follows("of", "from")
        ):
            role = stream.peek().symbol.removesuffix("s")
            stream.place += 1 + stream.at("fields", ahead=1)
            return Measure(of=Has(has="fields", where=None if role == "field" else is_("role", role)))
        ahead = int(stream.at("different"))
        if (
            stream.at("attribute", ahead=ahead)
            and (ahead or (stream.peek().text.endswith("s") and stream.peek().text.lower() != "llms"))
            and not starts_a_phrase(stream, ahead + 1)
        ):
            attribute, is_of_a_count = (
                stream.peek(ahead).value,
                stream.at("most", "quantity", "number", "ranked", ahead=-1),
            )
            if attribute != "tag" and is_of_a_count:
                stream.place += ahead + 1
                return Measure(of=Has(has="nodes"), distinct=attribute)
        stream.take("different")
        if (found := phrase(stream, self._verb, is_denied=is_denied)) is None:
            return None
        self._verb = found[1]
        return Measure(of=Has(has="nodes", where=unless_any(found[0])))

    def _having(self, *, is_denied: bool) -> Criterion | None:
        stream, first = self._stream, self._stream.peek()
        is_of_the_last = stream.peek(1).follows("it", "them") and not starts_a_phrase(stream, 1)
        if stream.at("send", "write", "read") and is_of_the_last and self._last_node:
            stream.place += 1  # as in "uses a sheet but never writes to it"
            acts = is_("does", "read" if first.symbol == "read" else "write")
            return Has(has="nodes", where=both(self._last_node.where, acts))
        if stream.take("finally"):
            last = phrase(stream)
            return last and Has(has="nodes", where=both(last[0], LAST))
        is_only = stream.take("only")
        if stream.at(*VERBS) and stream.at(
            "quantity", "number", "most", "only", ahead=1
        ):  # "send more than two emails"
            tokens = stream.tokens
            tokens[stream.place], tokens[stream.place + 1] = tokens[stream.place + 1], tokens[stream.place]
            return self._ranking() if stream.at("most") else self._having(is_denied=is_denied)
        quantity = stream.take("quantity", "number")
        measure = self._counted(is_denied=is_denied) or (
            self._last_counted if quantity and stream.at("end") else None
        )
        if measure is None or measure.of is None:
            return None
        self._last_counted = measure if quantity else None
        if not quantity and stream.at("quantity", "number") and not starts_a_phrase(stream, 1):
            quantity = stream.take("quantity", "number")
            stream.take("times")
        if (
            stream.at("consecutive")
            and not measure.distinct
            and (not quantity or quantity.value in (_TWO, [("gte", _TWO)]))
        ):
            stream.place += 1
            twice = both(measure.of.where, Has(has="later", where=measure.of.where, within=1))
            return Has(has="nodes", where=twice)
        if stream.at("most") and stream.at("end", ahead=1):
            stream.rank_by(Top(by=measure, order=stream.peek().value), stream.peek())
            stream.place += 1
        elif stream.top and first.follows("by") and not quantity:
            stream.top.by = measure
        elif quantity:
            return both(*(Compare(measure=measure, op=op, value=value) for op, value in bounds_of(quantity)))
        else:
            return self._plainly(measure.of, is_only=bool(is_only or stream.take("only")), first=first)
        return None

    def _plainly(self, has: Has, *, is_only: bool, first: Token) -> Criterion | None:
        stream = self._stream
        is_changed = (
            stream.at("change") and stream.at("nodes", ahead=-1) and not stream.peek().follows(*_BEING)
        )
        if is_changed and (event := event_at(stream)):  # "had a Slack step removed"
            return happened(stream, "workflows", event, has.where)
        if first.symbol not in QUALITIES:
            self._last_node = has
        if stream.at("directly") and stream.at("end", ahead=1) and stream.at("thing", ahead=-1):
            stream.place += 1
        ways = has.where.any if isinstance(has.where, AnyMet) else [has.where]
        abilities = [
            value for way in ways if isinstance(way, Is) and way.attribute == "does" for value in way.one_of
        ]
        kinds = [TRIGGERS[each] for each in abilities if each in TRIGGERS]
        found = any_of(has, is_("trigger", *kinds)) if kinds else has
        if not is_only:
            return found
        if not (has.where and (self._verb == "start" or any(each.startswith("start") for each in abilities))):
            stream.unread.append(Token("only", first.start, first.end, text="only"))
            return found
        others = Has(has="nodes", where=both(is_("does", "start"), denied(has.where)))
        rest = [is_("trigger", kind) for kind in TRIGGERS.values() if kind not in kinds]
        return both(found, NoneMet(none=[others, *rest]))
