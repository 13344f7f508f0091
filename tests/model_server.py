"""A scripted OpenAI-compatible server on loopback."""

import hashlib
import json
import math
import threading
from collections import deque
from dataclasses import dataclass, field
from email import policy
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {
    "prompt_tokens": 10,
    "completion_tokens": 5,
    "total_tokens": 15,
    "prompt_tokens_details": {"cached_tokens": 4},
    "completion_tokens_details": {"reasoning_tokens": 2},
}


@dataclass
class Says:
    """A chat reply, streamed three characters at a time if the request asks for a stream."""

    text: str = ""
    reasoning: str | None = None
    refusal: str | None = None
    calls: list[tuple[str, dict | str]] = field(default_factory=list)
    """Of tools: the name and the arguments."""
    tokens: list[dict[str, float]] | None = None
    """For each token, the probability of each alternative. The first is the one that was written."""
    finish_reason: str | None = None
    cut_after: int | None = None
    """The stream ends after this many pieces."""
    until: threading.Event | None = None
    """The end of the reply waits for this. A stream has sent its text by then."""


@dataclass
class Sends:
    """Any HTTP reply. A body that is not bytes goes as JSON."""

    body: object
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


def fails(status, message="scripted failure", code=None):
    """The client is told to retry at once, so that tests do not wait."""
    return Sends({"error": {"message": message, "code": code}}, status, {"retry-after-ms": "1"})


@dataclass
class Request:
    path: str
    headers: dict[str, str]
    body: dict

    @property
    def text(self):
        """All that the model was given to read."""
        contents = (message["content"] for message in self.body["messages"])
        return "\n".join(each if isinstance(each, str) else json.dumps(each) for each in contents)


class ModelServer(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, host="127.0.0.1"):
        super().__init__((host, 0), _Handler)
        self.address = f"{host}:{self.server_port}"
        self.url = f"http://{self.address}/v1"
        self.reset()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def reset(self):
        self.requests = []
        self.script = deque()
        self.default = "scripted reply"

    def will(self, *replies):
        """Queues replies: text, a dict or list (said as JSON), Says, Sends, or a function of the Request."""
        self.script.extend(replies)

    def next_reply(self, request):
        self.requests.append(request)
        try:
            reply = self.script.popleft()
        except IndexError:
            reply = _embeddings if request.path.endswith("/embeddings") else self.default
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Says | Sends):
            return reply
        return Says(reply if isinstance(reply, str) else json.dumps(reply))

    def handle_error(self, request, client_address):
        """Callers hang up on purpose."""


def _embeddings(request):
    """Bags of words, so that texts which share words are near."""
    vectors = []
    for text in request.body["input"]:
        counts = [0.0] * 64
        for word in text.lower().split() or [""]:
            counts[hashlib.sha256(word.encode()).digest()[0] % 64] += 1
        vectors.append([count / math.hypot(*counts) for count in counts])
    data = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
    return Sends({"data": data[::-1], "usage": {"prompt_tokens": len(data), "total_tokens": len(data)}})


def _pieces(text):
    return [text[start : start + 3] for start in range(0, len(text), 3)]


def _calls(says):
    return [
        {"id": f"call_{index}", "type": "function", "function": {"name": name, "arguments": arguments}}
        for index, (name, given) in enumerate(says.calls)
        for arguments in [given if isinstance(given, str) else json.dumps(given)]
    ]


def _ending(says):
    tokens = [
        top[0] | {"top_logprobs": top}
        for options in says.tokens or ()
        for top in [[{"token": token, "logprob": math.log(chance)} for token, chance in options.items()]]
    ]
    return {
        "finish_reason": says.finish_reason or ("tool_calls" if says.calls else "stop"),
        "logprobs": {"content": tokens} if tokens else None,
    }


def _deltas(says):
    yield from ({"reasoning_content": piece} for piece in _pieces(says.reasoning or ""))
    yield from ({"refusal": piece} for piece in _pieces(says.refusal or ""))
    yield from ({"content": piece} for piece in _pieces(says.text))
    for index, call in enumerate(_calls(says)):
        yield {"tool_calls": [call | {"index": index, "function": {"name": call["function"]["name"]}}]}
        for piece in _pieces(call["function"]["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, self._body())
        reply = self.server.next_reply(request)
        if isinstance(reply, Sends):
            self._send(reply)
        elif request.body.get("stream"):
            self._stream(reply)
        else:
            self._say(reply)

    do_GET = do_POST  # noqa: N815

    def log_message(self, *_):
        pass

    def _body(self):
        raw, kind = self.rfile.read(int(self.headers.get("Content-Length", 0))), self.headers["Content-Type"]
        if not (kind or "").startswith("multipart/"):
            return json.loads(raw or b"{}")
        form = BytesParser(policy=policy.HTTP).parsebytes(f"Content-Type: {kind}\r\n\r\n".encode() + raw)
        return {
            part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
            for part in form.iter_parts()
        }

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _send(self, reply):
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        usual = {"Content-Type": "application/json", "Content-Length": str(len(body))}
        self._begin(reply.status, usual | reply.headers)
        self.wfile.write(body)

    def _say(self, says):
        if says.until:
            says.until.wait(120)
        message = {
            "role": "assistant",
            "content": says.text or None,
            "reasoning_content": says.reasoning,
            "refusal": says.refusal,
            "tool_calls": _calls(says) or None,
        }
        self._send(Sends({"choices": [{"index": 0, "message": message, **_ending(says)}], "usage": USAGE}))

    def _stream(self, says):
        self._begin(200, {"Content-Type": "text/event-stream"})
        for delta in list(_deltas(says))[: says.cut_after]:
            self._event({"choices": [{"index": 0, "delta": delta}]})
        if says.until:
            says.until.wait(120)
        if says.cut_after is None:
            self._event({"choices": [{"index": 0, "delta": {}, **_ending(says)}]})
            self._event({"choices": [], "usage": USAGE})
            self.wfile.write(b"data: [DONE]\n\n")

    def _event(self, chunk):
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
