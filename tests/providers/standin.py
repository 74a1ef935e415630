"""A loopback stand-in for a provider's API, so that the real clients can be tested without a key.

`rules` has what it refuses, `replies` what its model says, and each format has a file of its own. A host, such as
`OpenAI`, says where a service listens, and how it takes a key and reports an error.
"""

import json
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Lock, Thread

from course_lib.fake.simulator import simulate
from tests.providers import decisions_api
from tests.providers.openai_hosts import OpenAI
from tests.providers.replies import ENDINGS
from tests.providers.rules import Rejected

# Besides a host's own errors. "cut" ends a stream early but tidily, as a proxy does. "drop" loses the connection
# half way. The last four are for the hosts that can say so: the context window is full, the prompt is blocked,
# a tool call cannot be read, or the model broke down half way.
FAILURES = (*ENDINGS, "cut", "drop", "hang", "context", "blocked", "malformed", "broken")


@dataclass
class Received:
    path: str
    headers: dict  # With lower-case names.
    body: dict
    status: int = 200
    tokens: int = 0  # What the request is billed, whether or not the client is told.


class StandIn:
    def __init__(self, host=OpenAI):
        self.host = host()
        self.key = "sk-standin-0123456789abcdefghijklmnop"
        self.models = set(host.models)
        self.requests = []
        self.respond = simulate  # From a `Request` to a reply, as for FakeLLM.
        self.classify = decisions_api.classify  # From a text and its questions to a `ClassifierResponse`.
        self._failures, self._lock, self.closing = deque(), Lock(), Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._http.standin = self
        self.url = f"http://127.0.0.1:{self._http.server_port}{host.base}"

    def __enter__(self):
        Thread(target=self._http.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def fail(self, kind, times=1, *, after=0, retry_after=0.001):
        """Queue `after` good replies, then `times` failures. `retry_after=None` leaves the SDK to back off."""
        assert kind in (kinds := (*self.host.errors, *FAILURES)), f"Choose one of {kinds}."
        self._failures.extend([(None, None)] * after + [(kind, retry_after)] * times)

    def serve(self, received, client):
        with self._lock:
            self.requests.append(received)
            number = len(self.requests)
            failure, wait = self._failures.popleft() if self._failures else (None, None)
        if failure == "hang":
            self.closing.wait(30)
            return
        try:
            self._admit(received, failure)
            whole, events = self.host.answer(received, self, failure, number)
        except Rejected as error:
            received.status = error.status
            # The SDK obeys Retry-After on any status that it retries (_calculate_retry_timeout).
            headers = {"Retry-After": str(wait)} if wait and error.status >= 429 else {}
            client.send(error.status, "application/json", json.dumps(self.host.error_body(error)), headers)
            return
        except Exception as error:  # A mistake in a test. A 400 shows it at once, with no retries.
            received.status = 400
            body = self.host.error_body(Rejected(f"The stand-in broke: {error!r}"))
            client.send(400, "application/json", json.dumps(body))
            return
        received.tokens = self.host.tokens_in(whole)
        if self.host.is_streamed(received):
            events = events[: len(events) // 2] if failure in ("cut", "drop") else events
            text = "".join(map(self.host.framed, events))
            client.send(200, self.host.stream_type, text, drop=failure == "drop")
        else:
            client.send(200, "application/json", json.dumps(whole), drop=failure in ("cut", "drop"))

    def _admit(self, received, failure):
        key, model = self.host.key_in(received), self.host.model_in(received)
        if not self.host.serves(received):
            raise Rejected(f"Invalid URL (POST {received.path})", 404)
        if self.key and key != self.key:  # A local server has none.
            failure = "unauthorized"
        elif model not in self.models:
            failure = "no_model"
        if failure in self.host.errors:
            status, message, code = self.host.errors[failure]
            raise Rejected(message.format(key=key, model=model), status, code)


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.standin.serve(Received(self.path, headers, body), self)

    def send(self, status, kind, text, headers=None, drop=False):
        data = text.encode()
        promised = len(data) + drop  # A byte that never comes is how the client sees a lost connection.
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Type": kind, "Content-Length": promised, **(headers or {})}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *args):
        pass
