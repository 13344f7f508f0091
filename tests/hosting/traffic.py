"""Callers that save, run and search without a break, and remember what was acknowledged."""

import threading
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count

import httpx

from tests.canvases import canvas, loan, path, post
from tests.installation import eventually

_PAUSE_SECONDS = 0.2


class Traffic:
    def __init__(self, api, outside):
        self._api = api
        self._deciding = api.create(loan())
        nodes = [post(name, f"{outside.url}/{name}", path("input.n")) for name in ("first", "second")]
        self._calling = api.create(canvas(nodes, input={"type": "object"}))
        self.versions = {}
        """The name that each (workflow, version) was saved with."""
        self.decisions = []
        self.started = {}
        """The input of each run that makes calls, by its id."""
        self.wrong = []
        """Replies that are neither a success nor a 503 with Retry-After."""
        self._successes = Counter()
        self.expects_no_gateway = False
        self._stopping = threading.Event()
        self._pool = ThreadPoolExecutor(4)

    def __enter__(self):
        kinds = (self._save, self._decide, self._start, self._search)
        self._callers = [self._pool.submit(self._repeat, kind) for kind in kinds]
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self._stopping.set()
        self._pool.shutdown()
        for caller in self._callers:
            caller.result()

    def await_successes(self):
        """One more for each caller."""
        earlier = self._successes.copy()

        def all_have_one():
            for caller in filter(Future.done, self._callers):
                caller.result()
            return len(self._successes.copy() - earlier) == len(self._callers)

        eventually(all_have_one)

    def _repeat(self, kind):
        for number in count():
            if self._stopping.is_set():
                return
            try:
                succeeded = bool(kind(number))
                self._successes[kind.__name__] += succeeded
            except httpx.TransportError:
                if not self.expects_no_gateway:
                    raise
            time.sleep(_PAUSE_SECONDS)

    def _send(self, method, target, body):
        reply = self._api.request(method, target, json=body)
        if not (reply.is_success or (reply.status_code == 503 and "retry-after" in reply.headers)):
            self.wrong.append((method, target, reply.status_code, reply.text))
        return reply.json() if reply.is_success else None

    def _save(self, number):
        workflow, name = f"/workflows/soak-{number // 8}", f"Loan {number}"
        if saved := self._send("PUT", workflow, loan(number / 1000) | {"name": name}):
            assert self.versions.setdefault((workflow, saved["version"]), name) == name
        return saved

    def _decide(self, number):
        if run := self._send("POST", f"{self._deciding}/runs", {"inputs": {"income": 100, "debt": number}}):
            self.decisions.append(run)
        return run

    def _start(self, number):
        if run := self._send("POST", f"{self._calling}/runs", {"inputs": {"n": number}, "wait": False}):
            self.started[run["id"]] = number
        time.sleep(2 * _PAUSE_SECONDS)  # these cost the most
        return run

    def _search(self, _):
        return self._send("POST", "/query", {"query": "debt ratio"})
