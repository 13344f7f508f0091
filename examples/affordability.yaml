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
  - id: instalment
    type: calculation
    label: Monthly instalment
    config: {operator: divide}
    inputs:
      operands: {array: [{path: input.amount}, {path: input.months}]}
  - id: repayments
    type: calculation
    label: All monthly repayments
    config: {operator: add}
    inputs:
      operands: {array: [{path: input.monthly_debt}, {path: nodes.instalment.result}]}
  - id: burden
    type: calculation
    label: Debt to income
    config: {operator: divide}
    inputs:
      operands: {array: [{path: nodes.repayments.result}, {path: input.monthly_income}]}
  - id: done
    type: end
    inputs:
      instalment: {path: nodes.instalment.result}
      burden: {path: nodes.burden.result}
edges:
  - {source: start, target: instalment}
  - {source: instalment, target: repayments}
  - {source: repayments, target: burden}
  - {source: burden, target: done}
