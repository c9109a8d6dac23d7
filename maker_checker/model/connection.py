"""Which server, and which key goes to it."""

import contextlib
import os
import re
import threading
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from ..errors import InputError
from ..keys import read_key
from ..lesson import Lesson

NO_KEY = """No API key is set. There are three ways forward:
  1. Get a free key at https://openrouter.ai/keys, then set it:
       macOS, Linux:  export OPENROUTER_API_KEY="sk-or-..."
       PowerShell:    $env:OPENROUTER_API_KEY = "sk-or-..."
  2. Add --local, to run a small model on this computer. It downloads 6.2 GB, once.
     For a server of your own, such as Ollama, give --base-url and --model.
  3. Watch the demo, which needs neither:  python examples/demo.py"""
LOOPBACK = re.compile(r"https?://(localhost|127[\d.]+|0\.0\.0\.0|\[::1\])([:/]|$)", re.I)
IPV6_RANGE = re.compile(r"[^,]*(\[|:[\da-f]*/\d)[^,]*", re.I)  # fd00::/8, or [::1]
LOADING = threading.Lock()  # The SDK loads its parts on first use, and not safely in two threads.


class NoKey(InputError):
    """On a terminal, the command line asks for one."""


def is_openrouter(base_url: str) -> bool:
    scheme, host, *_ = urlsplit(base_url.lower())
    return not base_url or (scheme == "https" and f".{host}".endswith(".openrouter.ai"))


def check_url(text: str) -> str:
    url = text.strip("\"' \r\n").rstrip("/").removesuffix("/chat/completions")
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        plain = parts.hostname and parts.port != 0 and set(url).isdisjoint(" \t\r\n@?#")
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
    if not all("!" <= letter <= "~" for letter in key):
        raise InputError(f"{variable} holds a space or an odd character. Copy the key again.")
    try:
        with LOADING, readable_proxies():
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


@contextlib.contextmanager
def readable_proxies() -> Iterator[None]:
    """httpx cannot start while NO_PROXY has an IPv6 range, so for that long it has none."""
    from httpx import InvalidURL

    before = {name: text for name, text in os.environ.items() if name.lower() == "no_proxy"}
    os.environ.update({name: IPV6_RANGE.sub("", text) for name, text in before.items()})
    try:
        yield
    except InvalidURL as error:  # that of a proxy
        raise ValueError(error) from None
    finally:
        os.environ.update(before)


def leave_out_proxies(client: Any) -> None:
    """A proxy cannot reach a server on this computer, and should not see what is sent to it."""
    from urllib.request import getproxies

    import httpx

    if getproxies():  # A client that is given its transport reads no proxy settings.
        direct = httpx.Client(transport=httpx.HTTPTransport(), follow_redirects=True)
        client.sdk_configuration.client = direct
