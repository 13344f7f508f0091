"""A scripted web server on loopback, for workflows to call."""

import json
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

ALLOWED_HOST = "127.0.0.2"
"""Test installations may reach this loopback address, and no other."""


@dataclass
class Call:
    method: str
    target: str
    headers: dict
    content: bytes

    @property
    def json(self):
        return json.loads(self.content)


@dataclass
class Reply:
    status: int = 200
    body: object = None
    """Bytes go as they are, and anything else as JSON."""
    headers: dict = field(default_factory=dict)


class Outside(ThreadingHTTPServer):
    """Answers `{"path", "got"}`, unless a reply is scripted for the path."""

    daemon_threads = True
    request_queue_size = 512

    def __init__(self, host=ALLOWED_HOST):
        super().__init__((host, 0), _Handler)
        self.url = f"http://{host}:{self.server_port}"
        self.calls = defaultdict(list)
        self.scripts = defaultdict(list)
        self.gates = {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        for gate in self.gates.values():
            gate.set()
        self.shutdown()
        super().__exit__(*error)

    def script(self, path, *replies):
        """One for each of the next calls: a Reply, or a function from the Call to one."""
        self.scripts[path] += replies

    def hold(self, path):
        """Calls to the path are not answered until the event is set."""
        self.gates[path] = threading.Event()
        return self.gates[path]

    def count(self, *paths):
        return [len(self.calls[path]) for path in paths]

    def handle_error(self, *_):
        """Callers hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        path, content = urlsplit(self.path).path, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        call = Call(self.command, self.path, {name.lower(): v for name, v in self.headers.items()}, content)
        self.server.calls[path].append(call)
        if gate := self.server.gates.get(path):
            gate.wait()
        reply = Reply(body={"path": path, "got": content.decode(errors="replace") or None})
        with suppress(ValueError):
            reply.body["got"] = call.json
        with suppress(IndexError):
            reply = self.server.scripts[path].pop(0)
        reply = reply(call) if callable(reply) else reply
        is_raw = isinstance(reply.body, bytes)
        body = reply.body if is_raw else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        kind = "text/plain" if is_raw else "application/json"
        for name, value in ({"Content-Type": kind, "Content-Length": len(body)} | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve  # noqa: N815

    def log_message(self, *_):
        pass
