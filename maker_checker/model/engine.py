"""The program behind --local: mistralrs, as a chat server on loopback.

local.py runs this text in a process of its own, with the models' paths as its argument.
It prints its address when it is ready, and ends when its standard input is closed.
"""

import json
import os
import secrets
import signal
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any

import mistralrs

CONTEXT = 16_384  # tokens of a prompt and its reply. More would take too long, and much memory.
LONGEST_REPLY = 2048  # tokens, unless the request says otherwise
TEMPLATE = 200  # tokens left free for what a model's chat template adds
ONE_AT_A_TIME = threading.Lock()  # so that a panel needs no more memory than one Checker
PATH = f"/{secrets.token_hex(16)}/v1"  # Anyone on this computer can reach the port, but not this.
RUNNERS: dict[str, Any] = {}


def load(path: Path) -> Any:
    which: Any = mistralrs.Which
    if path.is_file():
        model = which.GGUF(quantized_model_id=str(path.parent), quantized_filename=path.name)
    else:
        model = which.Plain(model_id=str(path), from_uqff="model-0.uqff")
    # On a processor, the cache of prompts never lets go of one, so there is none.
    runner = mistralrs.Runner(which=model, token_source="none", max_seqs=1, prefix_cache_n=0)
    # Its dice always start from one seed, and it takes no other. So some throws are wasted.
    throws = 1 + secrets.randbelow(16)
    waste = mistralrs.CompletionRequest("1", "default", max_tokens=throws, temperature=100)
    runner.send_completion_request(waste)
    return runner


def room_for_reply(runner: Any, messages: list[Any]) -> int:
    """The tokens that the prompt leaves. One that does not fit is refused, and never cut."""
    texts = [message["content"] for message in messages]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("A local model does not support image input.")
    context: int = min(CONTEXT, runner.max_sequence_length())
    prompt = len(runner.tokenize_text("\n".join(texts), False, False)) + TEMPLATE
    if prompt + TEMPLATE > context:
        raise ValueError(f"The prompt has {prompt:,} tokens. The context length is {context:,}.")
    return context - prompt


class Chat(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        if not secrets.compare_digest(self.path.encode(), f"{PATH}/chat/completions".encode()):
            return self.send_error(403)
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        # show_life ends when the reply begins, or when the connection is closed.
        self.model, self.begun = request["model"], threading.Event()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        threading.Thread(target=self.show_life, daemon=True).start()
        with ONE_AT_A_TIME, suppress(OSError):  # Whoever asked may hang up.
            try:
                self.answer(request)
            except Exception as error:
                self.event(error={"code": 400, "message": str(error)})

    def show_life(self) -> None:
        """Reading a prompt can take minutes. It is sent as thinking, so it is no timeout."""
        with suppress(OSError, ValueError):
            while not self.begun.wait(0.5):
                self.delta(reasoning=".")

    def answer(self, request: dict[str, Any]) -> None:
        self.delta()  # This fails if whoever asked has given up in the meantime.
        if self.model not in RUNNERS:
            raise ValueError(f"{self.model} is not among the models that were loaded.")
        runner = RUNNERS[self.model]
        room = room_for_reply(runner, request["messages"])
        question = mistralrs.ChatCompletionRequest(
            model="default",
            messages=request["messages"],
            temperature=request.get("temperature"),
            max_tokens=min(room, request.get("max_tokens", LONGEST_REPLY)),
            enable_thinking=request.get("reasoning_effort", "none") != "none",
            stream=True,
        )
        for chunk in runner.send_chat_completion_request(question):
            self.begun.set()
            choice = chunk.choices[0]
            said = choice.delta
            self.delta(choice.finish_reason, content=said.content, reasoning=said.reasoning_content)
        counts = ("prompt_tokens", "completion_tokens", "total_tokens")
        self.event(usage={name: getattr(chunk.usage, name) for name in counts})

    def delta(self, finish: str | None = None, **delta: str) -> None:
        self.event(choices=[{"index": 0, "delta": delta, "finish_reason": finish}])

    def event(self, **fields: Any) -> None:
        chunk = {"id": "", "object": "chat.completion.chunk", "created": 0, "choices": []}
        self.wfile.write(f"data: {json.dumps(chunk | fields | {'model': self.model})}\n\n".encode())


def die_with_parent() -> None:
    """However the parent ends, even by a kill, the system closes its end of the pipe."""
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=die_with_parent).start()
    try:
        RUNNERS = {name: load(Path(path)) for name, path in json.loads(sys.argv[1]).items()}
        server = ThreadingTCPServer(("127.0.0.1", 0), Chat)
        print(f"\nhttp://127.0.0.1:{server.server_address[1]}{PATH}", flush=True)
        for output in (1, 2):  # Nobody reads them from here on.
            os.dup2(os.open(os.devnull, os.O_WRONLY), output)
        server.serve_forever()
    except BaseException as error:  # a panic of the engine's too
        print(error, flush=True)
        os._exit(1)
