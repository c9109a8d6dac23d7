"""Why a request failed, what the user can do about it, and whether to try again."""

import re
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..errors import Stop
from ..keys import hide_keys
from ..text import load_json, two_ends

LONGEST_WAIT = 300  # seconds; if the server asks for more, stop and let the user resume
USUAL_WAITS = (1, 3, 9)
PER_MINUTE_WAITS = (5, 15, 45)  # they add up to more than a minute
SLOW_ADVICE = "If the model is just slow, raise --timeout."
BUSY_ADVICE = "Try again later, or name a --fallback-model."
NO_USE = "It says that retrying will not help. Use another --model."
ACCOUNTS_LIMIT = "That limit is your account's, and passes by itself. Resume in a minute."
FILTERED = "The provider's content filter stopped it. Reword the task, or choose another --model."
REFUSED = "The model refused to answer. Reword the task, or name a --fallback-model."
NOT_CHAT = "The answer was not a chat reply."
NO_V1 = "Check --base-url: it usually ends in /v1."


class Failure(Stop):
    """With no `waits` it is not retried. If it is `the_models`, another model may do."""

    complaint = ""  # the status, the parameter and the words, for dialects.py
    model = ""  # the one that was asked

    def __init__(
        self,
        words: str,
        advice: str,
        waits: Sequence[float] = (),
        the_models: bool = False,
    ) -> None:
        super().__init__(f"{words}\n{advice}")
        self.words, self.waits, self.the_models = words, waits, the_models


class Kind(NamedTuple):
    """A failure that waiting will not cure."""

    label: str  # a pattern for the error's code, type and metadata, which are read first
    prose: str  # a pattern for "status message"
    advice: str
    the_models: bool = False


HOPELESS = [
    Kind(
        r"per.day",
        r"per.day|daily limit",
        "Today's requests are used up. They come back at midnight UTC.",
    ),
    Kind(
        r"image_too_large",
        r"^4.*image.{0,60}(too (large|big)|exceeds? .{0,20}(size|[km]b|bytes|pixels))",
        "The --image is too large for the server. Have the test write a smaller picture.",
    ),
    Kind(
        r"context_length|exceed_context",
        r"context (length|window|size)|prompt is too long|^413",
        "The prompt is too long. Send less --context or a smaller --image, "
        "or choose a larger --model.",
    ),
    Kind(r"refusal", r"model refused", REFUSED, the_models=True),
    Kind(
        r"region_restricted",
        r"in your (region|country)",
        "This model is not offered where you are. Name another with --model or --fallback-model.",
        the_models=True,
    ),
    Kind(
        r"max_tokens_exceeded",
        r"^400.*max_(completion_)?tokens",
        "The reply ran into a limit on tokens. Change --max-tokens, or lower --effort.",
    ),
    Kind(
        r"content_policy|content_filter|moderation", r"moderation|content (policy|filter)", FILTERED
    ),
    Kind(
        r"data_policy|privacy_restricted",
        r"data policy",
        "Allow this model at https://openrouter.ai/settings/privacy, or use another.",
        the_models=True,
    ),
    Kind(
        r"invalid_image|image_format",
        r"^400.*(invalid|unknown|unsupported) image(?! input)|image: unknown format",
        "The server cannot read the --image. Have the test write a PNG or a JPEG.",
    ),
    Kind(
        r"unsupported_image|image_input",
        r"image input|support (image|vision)",
        "Choose a --checker-model that can see pictures.",
    ),
    Kind(
        r"invalid_api_key",
        r"^401",
        "The key was refused. Check OPENROUTER_API_KEY (LOOP_API_KEY with --base-url).",
    ),
    Kind(
        r"key_limit",
        r"key limit",
        "This key has spent its own limit. Raise that at https://openrouter.ai/keys.",
    ),
    Kind(
        r"insufficient_(quota|credit)|payment_required",
        r"^402|insufficient.quota",
        "The account needs credit. A negative balance blocks free models.",
    ),
    Kind(
        r"permission_denied",
        r"^403",
        "The request was forbidden. Check the key's permissions and the task's wording.",
    ),
    Kind(
        r"unknown_url",
        r"unexpected endpoint|^404 404 page not found",
        NO_V1,
    ),
    Kind(
        r"model_not_found",
        r"^404|^410|^400.*(valid model|model.*not (found|exist))",
        "The model is unknown. On OpenRouter try --model openrouter/free; "
        "elsewhere check --model, and that --base-url ends in /v1.",
        the_models=True,
    ),
    Kind(
        r"bad_request",
        r"^(3..|4(?!08|29)..)",
        "The server refused the request. Check --model and --base-url.",
    ),
]
LABELS = ("code", "type", "error_type", "reason")  # the fields in which servers name a cause
THE_ACCOUNTS_WILL_PASS = re.compile(r"in_flight|per.min")
THE_MODELS_WILL_PASS = re.compile(r"overloaded|provider_unavailable|timeout")


def passing(words: str, advice: str = BUSY_ADVICE) -> Failure:
    return Failure(words, advice, USUAL_WAITS, the_models=True)


def explain(error: BaseException) -> Failure:
    """The failure behind one of the SDK's exceptions."""
    import httpx
    from openrouter.errors import OpenRouterError

    if isinstance(error, OpenRouterError):
        return diagnose(error.status_code, load_json(error.body) or error.body, error.headers)
    if isinstance(error, (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)):
        words = f"Could not connect to {error.request.url.netloc.decode()}: {error}."
        if "CERTIFICATE_VERIFY_FAILED" in words:
            advice = (
                "The server's certificate is not trusted. If your company or school has its own, "
                "set SSL_CERT_FILE to the path of that .pem file."
            )
            return Failure(words, advice)
        advice = "Check your network, or that the server at --base-url is running."
        return Failure(words, advice, waits=[1])
    if isinstance(error, httpx.TimeoutException):
        return passing("Timed out: the server went silent.", SLOW_ADVICE)
    return passing(f"The connection dropped: {error}.")


def diagnose(status: int, body: Any, headers: Any) -> Failure:
    """Turn a server's complaint into its own words, advice and a plan for retries."""
    if isinstance(body, dict):
        error = part_of(body, "error") or body
    elif status == 200:
        return Failure(NOT_CHAT, NO_V1)
    else:
        error = {}
    details, availability = part_of(error, "metadata"), part_of(error, "availability")
    if status == 200:  # the real status is inside
        status = int(error["code"]) if str(error.get("code")).isdecimal() else 502
    reasons = details.get("reasons", "")
    said = hide_keys(f"{error.get('message') or body} {details.get('raw') or ''} {reasons}")
    said = " ".join(two_ends(said, 600).split())
    facts = [part.get(name) for part in (error, details, availability) for name in LABELS]
    label = f"{facts} {reasons and 'moderation'}".lower()

    wait = hinted_wait({**availability, **part_of(details, "headers"), **headers})
    failure = judge(status, said, label, availability.get("retryable"), wait)
    failure.complaint = f"{status} {error.get('param')} {said}"
    return failure


def judge(status: int, said: str, label: str, retryable: Any, wait: float) -> Failure:
    words, prose = f"The server said ({status}): {said}", f"{status} {said}".lower()
    the_accounts = THE_ACCOUNTS_WILL_PASS.search(label + prose)
    kinds = [kind for kind in HOPELESS if re.search(kind.label, label)]
    if not (the_accounts or retryable or THE_MODELS_WILL_PASS.search(label)):
        kinds += [kind for kind in HOPELESS if re.search(kind.prose, prose)]
    if kinds:
        return Failure(words, kinds[0].advice, the_models=kinds[0].the_models)
    if retryable is False:
        return Failure(words, NO_USE, the_models=True)
    if wait > LONGEST_WAIT:
        advice = f"It asks for a wait of {wait / 60:.0f} minutes. Resume then."
        return Failure(words, advice, the_models=True)
    waits = [wait] * 3 if wait else PER_MINUTE_WAITS if status in (402, 429) else USUAL_WAITS
    return Failure(words, ACCOUNTS_LIMIT if the_accounts else BUSY_ADVICE, waits, not the_accounts)


def part_of(fields: dict[str, Any], name: str) -> dict[str, Any]:
    part = fields.get(name)
    return part if isinstance(part, dict) else {}


def hinted_wait(fields: dict[str, Any]) -> float:
    """The seconds that the server asks for, or 0. It gives a count, or a time in milliseconds."""
    hints = {name.lower().replace("_", "-"): str(value) for name, value in fields.items()}
    seconds, reset = hints.get("retry-after", ""), hints.get("x-ratelimit-reset", "")
    if seconds.replace(".", "", 1).isdecimal():
        return float(seconds)
    return max(1, int(reset) / 1000 - time.time()) if len(reset) == 13 and reset.isdecimal() else 0
