workflow_id: code-review
name: Code review
description: Clones a git repository, measures and scans its code, and writes a report.
domain: Engineering
tags: [security]
contract:
  input:
    type: object
    required: [repo]
    properties:
      repo: {type: string, description: An http or https URL of a git repository}
      branch: {type: string, default: HEAD}
  output_bindings:
    commit: {path: nodes.clone.commit}
    grade: {path: nodes.analyze.quality.grade}
    severity: {path: nodes.scan.severity}
# The inputs repo and path are bound on save, by their names.
nodes:
  - {id: clone, type: clone-repo, label: Clone, inputs: {branch: {path: input.branch}}}
  - {id: analyze, type: analyze-code, label: Analyze}
  - {id: scan, type: security-scan, label: Scan}
  - id: report
    type: report
    label: Code review
    inputs:
      report_data:
        object:
          commit: {path: nodes.clone.commit}
          size: {path: nodes.analyze.metrics}
          quality: {path: nodes.analyze.quality}
          security: {path: nodes.scan.metrics}
          issues: {path: nodes.scan.issues}
edges:
  - {source: clone, target: analyze}
  - {source: analyze, target: scan}
  - {source: scan, target: report}
