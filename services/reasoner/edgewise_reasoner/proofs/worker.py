"""Works out one proof, in a process of its own, so that it holds up no request and keeps no memory."""

import os
import pickle
import sys
import threading
import time

import z3

from edgewise.models.proofs import Example, Proof, Rule, RuleResult
from edgewise_core.analysis.flow import Flow
from edgewise_core.running.program import compile_program
from edgewise_core.values.wire import dump_json
from edgewise_platform.rules import misfit
from edgewise_reasoner.proofs import questions, reasons
from edgewise_reasoner.proofs.fairness import judge_fairness
from edgewise_reasoner.proofs.job import Job, nothing_known
from edgewise_reasoner.proofs.prover import Prover
from edgewise_reasoner.proofs.table_analysis import analyse_tables

_MOST_MEGABYTES = 1500
_DEEPEST_TERM = 20_000
_SHARE_OF_A_RULE = 0.7
_WINDING_UP_SECONDS = 0.5
_filling_in = threading.Lock()


def _judge(prover: Prover, flow: Flow, rule: Rule) -> RuleResult:
    if reason := misfit(rule, flow):
        return RuleResult(name=rule.name, verdict="unknown", reason=reason)
    return (judge_fairness if rule.monotonic or rule.ignores else questions.judge_rule)(prover, flow, rule)


def prove(job: Job, proof: Proof | None = None) -> Proof:
    """Fills in a proof that knows nothing. What was asked for by name comes first, as time may run out."""
    request, proof = job.request, proof or nothing_known(job, reasons.OUT_OF_TIME)
    deadline = job.deadline or time.monotonic() + request.seconds
    program, *others = (compile_program(*source, limits=None) for source in job.sources)
    prover, flow = Prover([program], job.limits, deadline), program.flow
    for at, rule in enumerate(request.rules):
        is_last = at + 1 == len(request.rules) and not (others or request.explore)
        prover.share = 1 if is_last else _SHARE_OF_A_RULE
        proof.rules[at] = _judge(prover, flow, rule)
    prover.share = 0
    if others:
        proof.comparison = questions.compare(Prover([program, *others], job.limits, deadline))
    if request.explore:
        proof.tables = analyse_tables(prover, flow)
        found = questions.reachability(prover, flow)
        examples = [Example(node_id=at, **vars(each.witness)) for at, each in found.items() if each.witness]
        why = {node_id: each.reason for node_id, each in found.items() if each.reason and not each.witness}
        never = [node_id for node_id, each in found.items() if each.is_proof]
        with _filling_in:
            proof.examples, proof.unreachable, proof.unknown, proof.reasons = examples, never, list(why), why
        for failure in questions.failures(prover, flow):
            proof.failures.append(failure)
    return proof


def _answer(proof: Proof) -> None:
    with _filling_in:
        sys.stdout.buffer.write(dump_json(proof))
        sys.stdout.buffer.flush()
        os._exit(0)


def _main() -> None:
    sys.setrecursionlimit(_DEEPEST_TERM)
    sys.set_int_max_str_digits(0)
    z3.set_param("memory_max_size", _MOST_MEGABYTES)
    job: Job = pickle.load(sys.stdin.buffer)  # noqa: S301 - from our parent
    proof = nothing_known(job, reasons.OUT_OF_TIME)
    # One long run or one call of the solver can pass the deadline. What is known by then is the answer.
    alarm = threading.Timer(job.deadline + _WINDING_UP_SECONDS - time.monotonic(), _answer, [proof])
    alarm.daemon = True
    alarm.start()
    _answer(prove(job, proof))


if __name__ == "__main__":
    _main()
