workflow_id: fever-triage
name: Fever triage
description: Scores a patient's warning signs on concurrent branches. An illustration, not medical advice.
domain: Healthcare
tags: [clinical]
contract:
  input:
    type: object
    required: [temperature, breaths_per_minute]
    properties:
      temperature: {type: number, minimum: 30, maximum: 45, description: Degrees Celsius}
      breaths_per_minute: {type: integer, minimum: 1}
      confused: {type: boolean, default: false, description: New confusion or drowsiness}
  state:
    type: object
    properties:
      points: {type: integer, default: 0, reducer: add}
      signs: {type: array, default: [], reducer: append}
  output_bindings:
    points: {path: state.points}
    signs: {path: state.signs}
  outcomes: [urgent, routine]
nodes:
  - {id: start, type: start}
  - id: is_hot
    type: condition
    label: High temperature?
    config:
      branches: [{outcome: yes, when: {formula: input.temperature >= 39}}]
      otherwise: no
      may_end: true
  - id: is_breathless
    type: condition
    label: Breathing fast?
    config:
      branches: [{outcome: yes, when: {formula: input.breaths_per_minute >= 22}}]
      otherwise: no
      may_end: true
  - id: fever
    type: process
    label: Note the fever
    writes: {state.points: {value: 1}, state.signs: {value: high temperature}}
  - id: breathing
    type: process
    label: Note the fast breathing
    writes: {state.points: {value: 2}, state.signs: {value: fast breathing}}
  # Runs once, when both branches have settled, whether or not either found anything.
  - id: assess
    type: condition
    label: Enough warning signs?
    join: any
    config:
      branches: [{outcome: yes, when: {formula: input.confused or state.points >= 2}}]
      otherwise: no
  - id: urgent
    type: end
    label: Same-day medical review
    config: {outcome: urgent}
    inputs: {advice: {value: See a clinician today.}}
  - id: routine
    type: end
    label: Care at home
    config: {outcome: routine}
    inputs: {advice: {value: "Rest, drink fluids, and call again if it gets worse."}}
edges:
  - {source: start, target: is_hot}
  - {source: start, target: is_breathless}
  - {source: start, target: assess}
  - {source: is_hot, outcome: yes, target: fever}
  - {source: is_breathless, outcome: yes, target: breathing}
  - {source: fever, target: assess}
  - {source: breathing, target: assess}
  - {source: assess, outcome: yes, target: urgent}
  - {source: assess, outcome: no, target: routine}
