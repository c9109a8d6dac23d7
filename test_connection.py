"""Spend one request to see that your key, your server and your model work.

python test_connection.py
python test_connection.py --base-url http://localhost:11434/v1 --model qwen3:14b
"""

import argparse
import os
import sys
from typing import Any

import loop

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
        print(f"Free requests left today: {daily['remaining']}{limit}")


def show_free_models(client: Any, gone: str) -> None:
    """If the model is no longer listed, name those that are, the roomiest first."""
    listed = look_up(client, "/models?max_price=0")
    models = [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    models.sort(
        key=lambda each: (bool(each.get("expiration_date")), -(each.get("context_length") or 0))
    )
    names = [str(each.get("id")) for each in models]
    names = [name for name in names if name.endswith(":free") and name != gone and name.isascii()]
    if names:
        print("Free models that are live now, for --model:")
        print("\n".join(f"  {name}" for name in names[:8] if name.isprintable()))


def main() -> int:
    parser = argparse.ArgumentParser(description="Check the connection with one request.")
    parser.add_argument("--model", help="as for loop.py")
    parser.add_argument("--base-url", default="", help="as for loop.py")
    parser.add_argument("--timeout", type=float, default=120, help="as for loop.py")
    args = parser.parse_args()
    if not 0 < args.timeout <= 1_000_000:
        parser.error("--timeout must be a number above 0")
    model = args.model or os.environ.get("LOOP_MODEL", "").strip() or loop.MODEL
    question = [{"role": "user", "content": f"Reply with these words and nothing else: {WORDS}"}]
    try:
        client = loop.connect(args.base_url)
    except ValueError as error:
        print(error)
        return 2
    try:
        prompt = "You do as you are asked."
        reply = loop.call_agent(
            client, "Model", prompt, question, model=model, timeout=args.timeout, retries=0
        )
    except RuntimeError as failure:
        words = "".join(c if c.isprintable() or c == "\n" else "?" for c in str(failure))
        print(f"The connection does not work. {words}".encode("ascii", "replace").decode())
        if "-model" in words:  # the advice is to choose another
            show_free_models(client, model)
        show_requests_left(client)
        return 3
    show_requests_left(client)
    if not reply.partition("[This reply was cut off")[0].rpartition("</think>")[2].strip():
        print(f"The server answered, but {model} said nothing. Try another --model.")
        return 3
    print(f"\nThe connection works, with {model}.")
    if WORDS.lower().rstrip("!") not in reply.lower():
        print("But the model did not repeat the words, so it may be too weak for the loop.")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
