workflow_id: loan-decision
name: Loan decision
description: Approves, refers or declines a personal loan by credit score and affordability.
domain: Finance
tags: [lending]
contract:
  input:
    type: object
    required: [monthly_income, monthly_debt, amount, months, credit_score]
    properties:
      monthly_income: {type: number, exclusiveMinimum: 0, description: Income after tax}
      monthly_debt: {type: number, minimum: 0, description: Repayments on existing debts}
      amount: {type: number, exclusiveMinimum: 0, description: The sum applied for}
      months: {type: integer, minimum: 1, maximum: 120, description: The term}
      credit_score: {type: integer, minimum: 300, maximum: 850}
  outcomes: [approved, referred, declined]
nodes:
  - {id: start, type: start}
  # Its inputs are bound on save, to the workflow's inputs of the same names.
  - id: afford
    type: sub_workflow
    label: Work out affordability
    config: {workflow_id: affordability}
  - id: policy
    type: condition
    label: Lending policy
    config:
      branches:
        - outcome: too risky
          when: {formula: input.credit_score < 560 or nodes.afford.burden > 0.5}
        - outcome: safe
          when: {formula: input.credit_score >= 680 and nodes.afford.burden <= 0.35}
      otherwise: borderline
  - id: approve
    type: end
    label: Approve the loan
    config: {outcome: approved}
    inputs:
      message: {template: 'Approved at {{ nodes.afford.instalment | format(",.2f") }} a month.'}
  - id: refer
    type: end
    label: Refer to an underwriter
    config: {outcome: referred}
    inputs:
      message: {template: 'Repayments would take {{ nodes.afford.burden | format(".0%") }} of income.'}
  - id: decline
    type: end
    label: Decline the loan
    config: {outcome: declined}
    inputs:
      message: {value: The application is outside the lending policy.}
edges:
  - {source: start, target: afford}
  - {source: afford, target: policy}
  - {source: policy, outcome: safe, target: approve}
  - {source: policy, outcome: borderline, target: refer}
  - {source: policy, outcome: too risky, target: decline}
