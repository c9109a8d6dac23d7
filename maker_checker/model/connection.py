"""Which server, and which key goes to it."""

import contextlib
import os
import re
import threading
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import loop

from ..errors import InputError
from ..keys import load_dotenv, read_key

OPENROUTER = re.compile(r"https://(\w+\.)?openrouter\.ai(/|$)", re.I)
NO_KEY = """No API key is set. There are three ways forward:
  1. Get a free key at https://openrouter.ai/keys, then set it:
       macOS, Linux:  export OPENROUTER_API_KEY="sk-or-..."
       PowerShell:    $env:OPENROUTER_API_KEY = "sk-or-..."
  2. Use a local model, such as one in Ollama:
       python loop.py "a task" --base-url http://localhost:11434/v1 --model qwen3:14b
  3. Watch the demo, which needs neither:  python examples/demo.py"""
LOOPBACK = re.compile(r"https?://(localhost|127[\d.]+|0\.0\.0\.0|\[::1\])([:/]|$)", re.I)
LOADING = threading.Lock()  # The SDK loads its parts on first use, and not safely in two threads.


class NoKey(InputError):
    """On a terminal, the command line asks for one."""


def is_openrouter(base_url: str) -> bool:
    return not base_url or bool(OPENROUTER.match(base_url))


def check_url(text: str) -> str:
    url = text.strip("\"' \r\n").rstrip("/").removesuffix("/chat/completions")
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        plain = parts.hostname and parts.port != 0 and not re.search(r"[\s@?#]", url)
        if not url or (plain and parts.scheme in ("http", "https")):
            return parts.scheme + url[len(parts.scheme) :]
    example = "http://localhost:11434/v1, with any key in LOOP_API_KEY"
    raise InputError(f"--base-url (or LOOP_BASE_URL) must look like {example}.")


def checked(connect: Callable[[str, str], Any]) -> Callable[[str, str], Any]:
    """The lesson's `connect`, with keys from .env too, and a cure for each way it can fail."""

    def connecting(base_url: str = "", key: str = "") -> Any:
        url = check_url(base_url or os.environ.get("LOOP_BASE_URL", ""))
        variable = "OPENROUTER_API_KEY" if is_openrouter(url) else "LOOP_API_KEY"
        load_dotenv()
        key = key or read_key(variable)
        if is_openrouter(url) and not key:
            raise NoKey(NO_KEY)
        if not re.fullmatch(r"[!-~]*", key):
            raise InputError(f"{variable} holds a space or an odd character. Copy the key again.")
        try:
            with LOADING:
                client = connect(url, key)
                _ = client.chat
            if LOOPBACK.match(url):
                leave_out_proxies(client)
        except loop.BadInput as error:
            raise InputError(str(error)) from None
        except ModuleNotFoundError:
            raise InputError("The SDK is missing. Run: python -m pip install openrouter") from None
        except (ImportError, OSError, ValueError) as error:
            advice = "Check the proxy settings and SSL_CERT_FILE in your environment."
            raise InputError(f"The SDK could not start: {error}\n{advice}") from None
        return client

    return connecting


def leave_out_proxies(client: Any) -> None:
    """A proxy cannot reach a server on this computer, and should not see what is sent to it."""
    from urllib.request import getproxies

    import httpx

    if getproxies():  # A client that is given its transport reads no proxy settings.
        direct = httpx.Client(transport=httpx.HTTPTransport(), follow_redirects=True)
        client.sdk_configuration.client = direct
