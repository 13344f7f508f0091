workflow_id: expense-approval
name: Expense approval
description: Pays small claims at once, and asks a manager about the others.
domain: Finance
tags: [approvals]
contract:
  input:
    type: object
    required: [amount, purpose]
    properties:
      amount: {type: number, exclusiveMinimum: 0}
      purpose: {type: string}
  outcomes: [paid, refused]
nodes:
  - {id: start, type: start}
  - id: small
    type: condition
    label: Under the limit?
    config:
      branches:
        - outcome: small
          when: {formula: input.amount <= 100}
      otherwise: large
  - id: manager
    type: pause
    label: Manager's approval
    timeout_seconds: 259200
    inputs:
      prompt: {template: 'Pay {{ input.amount | format(",.2f") }} for {{ input.purpose }}?'}
  - id: paid
    type: end
    config: {outcome: paid}
    inputs:
      approved_by: {path: nodes.manager.answered_by, default: null}
  - id: refused
    type: end
    config: {outcome: refused}
    inputs:
      reason: {path: nodes.manager.comment}
edges:
  - {source: start, target: small}
  - {source: small, outcome: small, target: paid}
  - {source: small, outcome: large, target: manager}
  - {source: manager, outcome: approved, target: paid}
  - {source: manager, outcome: rejected, target: refused}
  - {source: manager, outcome: timed_out, target: refused}
