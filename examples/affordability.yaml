workflow_id: affordability
name: Affordability
description: The share of monthly income that debts would take, with the new loan's instalment.
domain: Finance
tags: [lending]
contract:
  input:
    type: object
    required: [monthly_income, monthly_debt, amount, months]
    properties:
      monthly_income: {type: number, exclusiveMinimum: 0}
      monthly_debt: {type: number, minimum: 0}
      amount: {type: number, exclusiveMinimum: 0}
      months: {type: integer, minimum: 1}
  output:
    type: object
    required: [instalment, burden]
    properties:
      instalment: {type: number, description: "The monthly repayment, before interest"}
      burden: {type: number, description: All repayments as a share of income}
nodes:
  - {id: start, type: start}
  - id: loan
    type: compute
    label: Monthly instalment
    inputs:
      instalment: {formula: "decimal(input.amount / input.months, 2)"}
  - id: done
    type: end
    label: Debt to income
    inputs:
      instalment: {path: nodes.loan.instalment}
      burden: {formula: (input.monthly_debt + nodes.loan.instalment) / input.monthly_income}
edges:
  - {source: start, target: loan}
  - {source: loan, target: done}
