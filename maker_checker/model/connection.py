"""Which server, and which key goes to it."""

import threading
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from ..basics.errors import InputError
from ..basics.keys import read_key
from ..lesson import Lesson

NO_KEY = """No API key is set. There are three ways forward:
  1. Get a free key at https://openrouter.ai/keys, then set it:
       macOS, Linux:  export OPENROUTER_API_KEY="sk-or-..."
       PowerShell:    $env:OPENROUTER_API_KEY = "sk-or-..."
  2. Add --local, to run a small model on this computer. It downloads 6.2 GB, once.
     For a server of your own, such as Ollama, give --base-url and --model.
  3. Watch the demo, which needs neither:  python examples/demo.py"""
SETTINGS = """\
Check SSL_CERT_FILE and the proxy settings in your environment. \
NO_PROXY cannot hold an IPv6 range or an address in brackets."""
LOADING = threading.Lock()  # The SDK loads its parts on first use, and not safely in two threads.


class NoKey(InputError):
    """On a terminal, the command line asks for one."""


def is_openrouter(base_url: str) -> bool:
    scheme, host, *_ = urlsplit(base_url.lower())
    return not base_url or (scheme == "https" and f".{host}".endswith(".openrouter.ai"))


def check_url(text: str) -> str:
    url = text.strip("\"' \r\n").rstrip("/").removesuffix("/chat/completions")
    with suppress(ValueError):
        parts = urlsplit(url)
        plain = parts.hostname and parts.port != 0 and set(url).isdisjoint(" \t\r\n@?#")
        if not url or (plain and parts.scheme in ("http", "https")):
            return parts.scheme + url[len(parts.scheme) :]
    example = "http://localhost:11434/v1, with any key in LOOP_API_KEY"
    raise InputError(f"--base-url (or LOOP_BASE_URL) must look like {example}.")


def connected(lesson: Lesson, base_url: str) -> Any:
    """The lesson's `connect`, with the key of this run's folder, and a cure for each failure."""
    variable = "OPENROUTER_API_KEY" if is_openrouter(base_url) else "LOOP_API_KEY"
    key = read_key(variable)
    if is_openrouter(base_url) and not key:
        raise NoKey(NO_KEY)
    if not all("!" <= letter <= "~" for letter in key):
        raise InputError(f"{variable} holds a space or an odd character. Copy the key again.")
    try:
        with LOADING:
            client = lesson.connect(base_url or "https://openrouter.ai/api/v1", key or "none")
            _ = client.chat
        # A proxy cannot reach a server on this computer, and should not see what is sent to it.
        if str(urlsplit(base_url).hostname).startswith(("localhost", "127.", "0.0.0.0", "::1")):
            client.sdk_configuration.client._mounts = {}
    except ModuleNotFoundError:
        raise InputError("The SDK is missing. Run: python -m pip install openrouter") from None
    except Exception as error:
        raise InputError(f"The SDK could not start: {error}\n{SETTINGS}") from None
    return client


def look_up(client: Any, url: str, field: str, body: Any = None) -> Any:
    """One field of what a server says at an address of its own, or {}. It costs no request."""
    settings = client.sdk_configuration
    headers = {"Authorization": f"Bearer {settings.security.api_key}"}
    with suppress(Exception):
        answer = settings.client.request(
            "POST" if body else "GET", url, json=body, headers=headers, timeout=10
        )
        return answer.json()[field] or {}
    return {}
