"""Spend one request to see that your key, your server and your model work.

python test_connection.py
python test_connection.py --local
python test_connection.py --base-url http://localhost:11434/v1 --model qwen3:14b
"""

import argparse
import contextlib
import os
import sys
from typing import Any

import loop
from maker_checker.console import say
from maker_checker.errors import InputError, Stop
from maker_checker.keys import load_dotenv
from maker_checker.lesson import lesson_of
from maker_checker.model import local
from maker_checker.model.asking import answering
from maker_checker.model.budget import BLANK_USAGE, Meter
from maker_checker.model.connection import connected
from maker_checker.model.thinking import without_reasoning
from maker_checker.model.tries import Line

WORDS = "Loop engineering activated!"


def look_up(client: Any, path: str) -> Any:
    """The `data` at one of OpenRouter's free addresses, or None. Older SDKs drop some of it."""
    import httpx

    settings = client.sdk_configuration
    headers = {"Authorization": f"Bearer {settings.security.api_key}"}
    try:
        url = settings.get_server_details()[0] + path
        return settings.client.get(url, headers=headers, timeout=10).json()["data"]
    except (httpx.HTTPError, ValueError, LookupError, TypeError):
        return None


def show_requests_left(client: Any) -> None:
    key = look_up(client, "/key")
    daily = key.get("free_model_daily_requests") if isinstance(key, dict) else None
    if isinstance(daily, dict) and isinstance(daily.get("remaining"), int):
        limit = f" of {daily['limit']}" if isinstance(daily.get("limit"), int) else ""
        say(f"Free requests left today: {daily['remaining']}{limit}")


def show_free_models(client: Any, gone: str) -> None:
    """If the model is no longer listed, name those that are, the roomiest first."""
    listed = look_up(client, "/models?max_price=0")
    models = [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    models.sort(
        key=lambda each: (bool(each.get("expiration_date")), -(each.get("context_length") or 0))
    )
    names = [str(each.get("id")) for each in models]
    names = [name for name in names if name.endswith(":free") and name != gone]
    if names:
        say("\n  ".join(["Free models that are live now, for --model:", *names[:8]]))


def try_model(base_url: str, model: str, timeout: float) -> int:
    """Ask as a run would, but with no retry and no fallback. Return an exit code."""
    lesson = lesson_of(vars(loop))
    client = connected(lesson, base_url)
    line = Line(client, Meter(dict(BLANK_USAGE), {}), fields={}, cures={}, log=lambda *_: None)
    answer = answering(lesson, line, model, fallbacks=lambda _: [])
    question = [loop.user(f"Reply with these words and nothing else: {WORDS}")]
    try:
        reply, _ = answer("Model", "You do as you are asked.", question, timeout=timeout, retries=0)
    except Stop as failure:
        say(f"The connection does not work. {failure}")
        if getattr(failure, "the_models", False):
            show_free_models(client, model)
        show_requests_left(client)
        return 3
    show_requests_left(client)
    say(f"\nThe connection works, with {model}.")
    if WORDS.lower().rstrip("!") not in without_reasoning(reply).lower():
        say("But the model did not repeat the words, so it may be too weak for the loop.")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description="Check the connection with one request.")
    parser.add_argument("--model", default="", help="as for loop.py")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--base-url", default="", help="as for loop.py")
    where.add_argument("--local", action="store_true", help="as for loop.py")
    parser.add_argument("--timeout", type=float, default=120, help="as for loop.py")
    args = parser.parse_args()
    if not 0 < args.timeout <= 1_000_000:
        parser.error("--timeout must be a number above 0")
    load_dotenv()
    server: contextlib.AbstractContextManager[str]
    if args.local:
        model = args.model or local.DEFAULT_MODEL
        server = local.serving(model)
    else:
        model = args.model or os.environ.get("LOOP_MODEL", "").strip() or loop.MODEL
        server = contextlib.nullcontext(args.base_url or os.environ.get("LOOP_BASE_URL", ""))
    try:
        with server as base_url:
            return try_model(base_url, model, args.timeout)
    except InputError as error:
        say(str(error))
        return 2


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
