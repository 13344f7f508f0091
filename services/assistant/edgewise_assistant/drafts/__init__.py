"""From a picture of a flowchart to a draft, and from an accepted draft to a workflow."""
