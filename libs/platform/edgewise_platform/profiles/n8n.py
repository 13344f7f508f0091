"""The profiles of nodes that were imported from n8n."""

import re

from edgewise.models.selections import Ability
from edgewise_core.canvas import Node
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.values import JsonObject
from edgewise_platform.profiles.profile import Profile, settings_in, spelt
from edgewise_platform.redaction import redacted

_BY_KIND: dict[Ability, str] = {
    "start": r".*Trigger|webhook|cron|interval|start|emailReadImap",
    "start_on_webhook": "webhook",
    "start_on_schedule": "scheduleTrigger|cron|interval",
    "start_by_hand": "manualTrigger|start",
    "start_on_form": "(?:form|typeform|jotForm|wufoo)Trigger",
    "start_on_chat": "(?:chat|manualChat)Trigger",
    "start_on_error": "errorTrigger",
    "start_on_call": "executeWorkflowTrigger",
    "call_http": "httpRequest(?:Tool)?|toolHttpRequest|graphql",
    "call_model": r"agent|agentTool|chain\w+|openAi(?:Assistant)?|anthropic|googleGemini|ollama|perplexity"
    "|informationExtractor|textClassifier|sentimentAnalysis",
    "call_workflow": "executeWorkflow|toolWorkflow|retrieverWorkflow",
    "act_as_agent": "agent|agentTool|openAiAssistant",
    "embed_text": r"embeddings\w+",
    "remember": r"memory\w+",
    "search_knowledge": r"\w*[vV]ectorStore\w*",
    "run_code": "code|function|functionItem",
    "run_command": "executeCommand(?:Tool)?|ssh",
    "wait": "wait",
    "decide": "if|switch|textClassifier",
    "loop": "splitInBatches",
    "merge": "merge",
    "set_values": "set",
    "answer": "respondToWebhook",
}
_BY_SERVICE: dict[Ability, str] = {
    "use_email": "gmail|microsoftOutlook|emailSend|emailReadImap|mailgun|sendGrid|awsSes"
    "|mailjet|mandrill|postmark",
    "use_database": "(?i:postgres|pgVector|mySql|mongoDb|microsoftSql|supabase|airtable|baserow|nocoDb"
    "|snowflake"
    r"|googleBigQuery|crateDb|questDb|timescaleDb|awsDynamoDb|googleFirebase\w+|redis|elasticsearch)",
    "use_spreadsheet": "googleSheets|microsoftExcel|spreadsheetFile",
    "use_file_storage": "googleDrive|dropbox|microsoftOneDrive|awsS3|s3|nextCloud|googleCloudStorage|ftp|box",
}
_OWN = (
    r"(?i:manual|manualChat|schedule|cron|interval|start|form|chat|error|webhook|respondToWebhook|httpRequest"
    r"|graphql|workflow|execut\w+|code|function\w*|if|switch|filter|merge|set|wait|noOp|limit|sort|aggregate"
    r"|summarize|split\w+|itemLists|renameKeys|removeDuplicates|compareDatasets|dateTime|crypto|compression"
    r"|html\w*|markdown|xml|editImage|stopAndError|\w+File|\w+BinaryData|readPDF|agent|chain\w+|calculator"
    r"|informationExtractor|text\w+|sentimentAnalysis|outputParser\w+|document\w+|retriever\w+|vectorStore"
    r"|bufferWindow|inMemory|manager|email\w+|think)"
)
"""Parts of n8n itself, which are no service."""
_CHATS = (
    "slack|telegram|discord|mattermost|microsoftTeams|googleChat|rocketchat|whatsApp|matrix|line|pushover"
)
_TEXTS = "twilio|vonage|messageBird|plivo|sms77|mocean|msg91"
_READ_BY_DEFAULT = "googleSheets|airtable|mongoDb|redis|rssFeedRead|hackerNews|youTube|n8n|ftp|emailReadImap"
_ROLE = re.compile(r"^(?:lmChat|lm(?=[A-Z])|embeddings|vectorStore|memory|tool(?=[A-Z]))|(?:Trigger|Tool)$")
_OPERATIONS: dict[Ability, str] = {
    "delete": "delete|remove|clear|archive|trash",
    "read": "get|read|list|search|lookup|select|download|find|load|retrieve|with|show",
    "write": "",
}
_SENDING = re.compile(r"send(?!ChatAction)|post|reply|create|$")
_USUAL_TRIES = 3
_LARGEST_LIMIT = 10**12


def recognises(node: Node) -> bool:
    return node.ports is not None and "n8n-nodes-" in node.type


def lends_a_model(node: Node) -> bool:
    """Such a node makes no call itself: the one that it is linked to does."""
    return recognises(node) and node.type.rpartition(".")[2].startswith("lm")


def describe(node: TypedNode, profile: Profile) -> None:
    kind, parameters = node.node.type.rpartition(".")[2], node.node.config
    profile.does |= {does for does, kinds in _BY_KIND.items() if re.fullmatch(kinds, kind)}
    service = _ROLE.sub("", kind)
    if not re.fullmatch(_OWN, service):
        profile.services.add(spelt(service.removesuffix("Chat") if "remember" in profile.does else service))
    if "anthropic" in profile.services:
        profile.services.add("claude")
    profile.is_a_tool = re.search("^tool[A-Z]|Tool$", kind) is not None
    profile.does |= {does for does, services in _BY_SERVICE.items() if re.fullmatch(services, service)}
    if (profile.services or profile.does & set(_BY_SERVICE)) and "start" not in profile.does:
        _note_operation(service, parameters, profile)
    if "run_code" in profile.does:
        profile.services.add("python" if "python" in str(parameters.get("language")) else "javascript")
    _note_parameters(parameters, profile)
    _note_connection(parameters, profile)
    _note_flags(node.node.data or {}, profile)


def _note_operation(service: str, parameters: JsonObject, profile: Profile) -> None:
    operation = str(parameters.get("operation", parameters.get("mode", "")))
    is_of_a_message = parameters.get("resource", "message") in (
        "message",
        "mail",
        "email",
        "sms",
        "chatMessage",
    )
    is_of_a_message |= parameters.get("resource") in ("channelMessage", "thread") and operation != ""
    if operation == "executeQuery":
        verb = re.search(r"\b(?:insert|update|delete|create)\b", str(parameters.get("query")), re.IGNORECASE)
        operation = verb[0].lower() if verb else "select"
    if not operation and (re.fullmatch(_READ_BY_DEFAULT, service) or parameters.get("resource") == "file"):
        operation = "get"
    profile.does.add(next(does for does, verbs in _OPERATIONS.items() if re.match(verbs, operation)))
    if is_of_a_message and _SENDING.match(operation):
        if "use_email" in profile.does:
            profile.does.add("send_email")
        if re.fullmatch(_CHATS, service):
            profile.does.add("send_message")
        if re.fullmatch(_TEXTS, service):
            profile.does |= {"send_sms", "send_message"}
    if operation == "sendAndWait":
        profile.does.add("wait_for_person")


def _note_parameters(parameters: JsonObject, profile: Profile) -> None:
    for name, value in settings_in(parameters):
        text = value.removeprefix("=") if isinstance(value, str) else None
        if name in ("model", "modelName", "modelId", "chatModel"):
            profile.add_model(text)
        elif name == "workflowId" and text and "call_workflow" in profile.does and "{{" not in text:
            profile.callee = text
        elif name == "secret" and text and re.fullmatch(r"[A-Z][A-Z0-9_]*", text):
            profile.secrets.add(text)
        elif name == "timeout" and value:
            profile.features.add("timeout")
            if isinstance(value, int) and 0 < value < _LARGEST_LIMIT:
                profile.limits["timeout"] = value / 1000


def _note_connection(parameters: JsonObject, profile: Profile) -> None:
    for name in ("url", "endpoint", "sseEndpoint"):
        if isinstance(address := parameters.get(name), str):
            profile.add_address(address.removeprefix("="))
    if "call_http" in profile.does:
        method = str(parameters.get("method", parameters.get("requestMethod", "GET")))
        profile.methods |= {method} if method.isalpha() else set()
    if parameters.get("resume") in ("webhook", "form"):
        profile.does.add("wait_for_person")
    if parameters.get("authentication", "none") != "none" or profile.secrets:
        profile.features.add("authentication")


def _note_flags(flags: JsonObject, profile: Profile) -> None:
    credentials = flags.get("credentials")
    for kind, credential in credentials.items() if isinstance(credentials, dict) else ():
        name = credential.get("name") if isinstance(credential, dict) else credential
        profile.secrets.add(f"{kind}: {redacted(name)}" if isinstance(name, str) and name else kind)
        # A webhook or a request keeps a credential that it no longer uses.
        if not profile.does & {"start_on_webhook", "call_http"}:
            profile.features.add("authentication")
    if flags.get("retryOnFail"):
        profile.features.add("retries")
        if isinstance(tries := flags.get("maxTries", _USUAL_TRIES), int) and 0 < tries < _LARGEST_LIMIT:
            profile.limits["attempts"] = tries
    if flags.get("disabled"):
        profile.features.add("disabled")
    continues = flags.get("continueOnFail") or str(flags.get("onError")).startswith("continue")
    if continues or "start_on_error" in profile.does:
        profile.features.add("error_handling")
