"""A chat server on loopback whose replies come from a script and not from a model."""

import contextlib
import json
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Request = dict[str, Any]


class Connection(BaseHTTPRequestHandler):
    """One request. A script that wants to misbehave can use these methods itself."""

    server: "ScriptedServer"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        page = self.server.pages.get(self.path.partition("?")[0])
        self.begin(404 if page is None else 200, "application/json")
        self.wfile.write(json.dumps(page).encode())

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if not self.path.endswith("/chat/completions"):
            return self.do_GET()
        request = {**json.loads(body), "bytes": len(body), "key": self.headers["Authorization"]}
        self.model = request["model"]  # a script may change it, as a router would
        self.server.requests.append(request)
        reply = self.server.script(request)
        with contextlib.suppress(OSError):  # the client may hang up at any time
            if callable(reply):
                reply(self)
            else:
                self.stream(reply)

    def begin(self, status: int = 200, kind: str = "text/event-stream", **headers: str) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": kind, **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def event(self, **fields: Any) -> None:
        chunk = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": self.model}
        self.wfile.write(f"data: {json.dumps({**chunk, 'choices': [], **fields})}\n\n".encode())

    def delta(self, finish: str | None = None, **delta: str) -> None:
        self.event(choices=[{"index": 0, "delta": delta, "finish_reason": finish}])

    def stream(self, text: str, finish: str = "stop", **cost: float) -> None:
        self.begin()
        for start in range(0, len(text), 24):
            self.delta(content=text[start : start + 24])
        self.delta(finish)
        # No tokenizer here: a token is taken to be four bytes.
        sent, received = int(self.headers["Content-Length"]) // 4, len(text) // 4
        usage = {"prompt_tokens": sent, "completion_tokens": received}
        self.event(usage={**usage, "total_tokens": sent + received, **cost})
        self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, format: str, *args: Any) -> None:
        pass


Reply = str | Callable[[Connection], None]


class ScriptedServer(ThreadingHTTPServer):
    """Use in a `with` block. `script` maps each request to its reply."""

    request_queue_size = 32

    def __init__(self, script: Callable[[Request], Reply]) -> None:
        super().__init__(("127.0.0.1", 0), Connection)
        self.script = script
        self.requests: list[Request] = []
        self.pages: dict[str, Any] = {}  # JSON by path, for all that is not chat
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=[0.002], daemon=True).start()

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()
