"""Which server, and which key goes to it."""

import contextlib
import re
import threading
from typing import Any
from urllib.parse import urlsplit

from ..errors import InputError
from ..keys import read_key
from ..lesson import Lesson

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


def connected(lesson: Lesson, base_url: str) -> Any:
    """The lesson's `connect`, with the key of this run's folder, and a cure for each failure."""
    url = check_url(base_url) or "https://openrouter.ai/api/v1"
    variable = "OPENROUTER_API_KEY" if is_openrouter(url) else "LOOP_API_KEY"
    key = read_key(variable)
    if is_openrouter(url) and not key:
        raise NoKey(NO_KEY)
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError(f"{variable} holds a space or an odd character. Copy the key again.")
    try:
        with LOADING:
            client = lesson.connect(url, key or "none")
            _ = client.chat
        if LOOPBACK.match(url):
            leave_out_proxies(client)
    except lesson.BadInput as error:
        raise InputError(str(error)) from None
    except ModuleNotFoundError:
        raise InputError("The SDK is missing. Run: python -m pip install openrouter") from None
    except (ImportError, OSError, ValueError) as error:
        advice = "Check the proxy settings and SSL_CERT_FILE in your environment."
        raise InputError(f"The SDK could not start: {error}\n{advice}") from None
    return client


def leave_out_proxies(client: Any) -> None:
    """A proxy cannot reach a server on this computer, and should not see what is sent to it."""
    from urllib.request import getproxies

    import httpx

    if getproxies():  # A client that is given its transport reads no proxy settings.
        direct = httpx.Client(transport=httpx.HTTPTransport(), follow_redirects=True)
        client.sdk_configuration.client = direct
