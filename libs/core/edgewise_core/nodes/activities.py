"""The built-in activities: effects that are described by their ports."""

from edgewise_core.canvas.ports import Port, Ports, PortType
from edgewise_core.nodes.declaration import NodeType
from edgewise_core.nodes.models.common import Checked, Sampling
from edgewise_core.nodes.pause import PAUSE, Approval


def _needs(port_type: PortType, description: str) -> Port:
    return Port(type=port_type, required=True, description=description)


def _port(port_type: PortType, description: str) -> Port:
    return Port(type=port_type, description=description)


def _bundle(description: str) -> Port:
    return Port(type="object", required=True, bundle=True, description=description)


_FINDINGS = {"type": "array", "items": {"type": "object"}}

ACTIVITIES = (
    NodeType(
        "clone-repo",
        "CloneRepoActivity",
        "Clones a git repository into the run's work folder.",
        "activity",
        ports=Ports(
            inputs={
                "repo": _needs("string", "URL of the git repository"),
                "branch": _port("string", "Branch, tag or commit to check out"),
                "token": _port("string", "Access token of a private repository"),
            },
            outputs={
                "path": _port("string", "Folder that the repository was cloned into"),
                "commit": _port("string", "Hash of the commit that was checked out"),
            },
        ),
    ),
    NodeType(
        "analyze-code",
        "AnalyzeCodeActivity",
        "Measures the quality, size and complexity of source code.",
        "activity",
        ports=Ports(
            inputs={"path": _needs("string", "Folder to analyze")},
            outputs={
                "quality": _port("object", "Code quality ratings"),
                "metrics": _port("object", "Size and structure of the code"),
            },
        ),
    ),
    NodeType(
        "security-scan",
        "SecurityScanActivity",
        "Scans source code for security vulnerabilities.",
        "activity",
        ports=Ports(
            inputs={
                "path": _needs("string", "Folder to scan"),
                "depth": _port("integer", "How many levels of folders to enter"),
            },
            outputs={
                "issues": _port(_FINDINGS, "Vulnerabilities found"),
                "metrics": _port("object", "Counts of files scanned and issues found"),
                "severity": _port("string", "Severity of the worst issue"),
            },
        ),
    ),
    NodeType(
        "report",
        "ReportActivity",
        "Writes a readable report of the results before it.",
        "activity",
        ports=Ports(
            inputs={
                "report_data": _bundle("Results to report"),
                "title": _port("string", "Title of the report"),
            }
        ),
        reveals_inputs=True,
    ),
    NodeType(
        "llm-inference",
        "LLMInferenceActivity",
        "Asks a language model and returns its reply.",
        "activity",
        ports=Ports(
            inputs={
                "prompt": _needs("string", "What to ask the model"),
                "context": _port("any", "Material for the model to read"),
            },
            outputs={"output": _port("string", "The model's reply")},
        ),
        config=Sampling,
        reveals_inputs=True,
        streams="output",
    ),
    NodeType(
        "llm-transformer",
        "LLMTransformerActivity",
        "Has a language model convert a value into the shape that the next node needs.",
        "activity",
        ports=Ports(
            inputs={
                "input": Port(required=True, bundle=True, description="Value to convert"),
                "schema": _port("object", "JSON Schema that the result must satisfy"),
                "instructions": _port("string", "How to convert it"),
            },
            outputs={"output": _port("any", "The converted value")},
        ),
        config=Checked,
        transforms=True,
        reveals_inputs=True,
    ),
    NodeType(
        "deployment-check",
        "DeploymentPreCheckActivity",
        "Checks that the requirements for a deployment are met.",
        "activity",
        ports=Ports(
            inputs={"requirements": _needs("object", "Requirements to check before deploying")},
            outputs={
                "passed": _port("boolean", "Whether every requirement is met"),
                "failures": _port(_FINDINGS, "Requirements that are not met"),
            },
        ),
    ),
    NodeType(
        "notify-status",
        "NotifyStatusActivity",
        "Sends a status notification to a webhook.",
        "activity",
        ports=Ports(
            inputs={
                "url": _needs("string", "Address of the webhook"),
                "message": _port("string", "Text of the notification"),
                "details": _port("any", "Data to send with it"),
            }
        ),
    ),
    NodeType(
        "approve-workflow",
        "ApproveWorkflowActivity",
        "Waits for a person's approval.",
        "activity",
        config=Approval,
        ports=PAUSE.ports,
        fixed_outcomes=("approved", "rejected", "timed_out"),
        refusals=PAUSE.refusals,
        reveals_inputs=True,
    ),
    NodeType(
        "archive-results",
        "ArchiveResultsActivity",
        "Stores results as a file that outlives the run.",
        "activity",
        ports=Ports(
            inputs={"results": _bundle("Results to archive"), "name": _port("string", "Name of the file")}
        ),
        reveals_inputs=True,
    ),
)
