"""Works out one proof, in a process of its own, so that it holds up no request and keeps no memory."""

import pickle
import sys
import time

import z3

from edgewise.models.proofs import Example, Proof, Rule, RuleResult
from edgewise_core.analysis.flow import Flow
from edgewise_core.running.program import compile_program
from edgewise_core.values.wire import dump_json
from edgewise_platform.rules import misfit
from edgewise_reasoner.proofs import questions
from edgewise_reasoner.proofs.fairness import judge_fairness
from edgewise_reasoner.proofs.job import Job
from edgewise_reasoner.proofs.prover import Prover
from edgewise_reasoner.proofs.table_analysis import analyse_tables

_MOST_MEGABYTES = 1500
_DEEPEST_TERM = 20_000


def _judge(prover: Prover, flow: Flow, rule: Rule) -> RuleResult:
    if reason := misfit(rule, flow):
        return RuleResult(name=rule.name, verdict="unknown", reason=reason)
    return (judge_fairness if rule.monotonic or rule.ignores else questions.judge_rule)(prover, flow, rule)


def prove(job: Job) -> Proof:
    """What was asked for by name comes first, as time may run out."""
    request, deadline = job.request, time.monotonic() + job.request.seconds
    program, *others = (compile_program(*source, limits=None) for source in job.sources)
    prover, flow = Prover([program], job.limits, deadline), program.flow
    proof = Proof(**program.ref._asdict(), rules=[_judge(prover, flow, rule) for rule in request.rules])
    if others:
        proof.comparison = questions.compare(Prover([program, *others], job.limits, deadline))
    if request.explore:
        proof.tables = analyse_tables(prover, flow)
        for node_id, found in questions.reachability(prover, flow).items():
            if found.witness:
                proof.examples.append(Example(node_id=node_id, **vars(found.witness)))
            elif found.reason:
                proof.unknown.append(node_id)
                proof.reasons[node_id] = found.reason
            else:
                proof.unreachable.append(node_id)
        proof.failures = list(questions.failures(prover, flow))
    return proof


if __name__ == "__main__":
    sys.setrecursionlimit(_DEEPEST_TERM)
    sys.set_int_max_str_digits(0)
    z3.set_param("memory_max_size", _MOST_MEGABYTES)
    sys.stdout.buffer.write(dump_json(prove(pickle.load(sys.stdin.buffer))))  # noqa: S301 - from our parent
