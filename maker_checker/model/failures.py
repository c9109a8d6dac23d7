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
ANOTHER_MODEL = (
    "This model cannot answer, and retrying will not help. Name another with --model or "
    "--fallback-model: on OpenRouter, try openrouter/free. Elsewhere, --base-url ends in /v1."
)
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
        self, words: str, advice: str, waits: Sequence[float] = (), the_models: bool = False
    ) -> None:
        super().__init__(f"{words}\n{advice}")
        self.words, self.waits, self.the_models = words, waits, the_models


class Kind(NamedTuple):
    pattern: str  # for "status message labels", in lower case
    advice: str


# No wait and no other model cures these two lists. Any other failure goes to the next model.
THE_REQUESTS = [
    Kind(
        r"image_too_large|^4.*image.{0,60}(too (large|big)|exceeds? .{0,20}(size|[km]b|bytes|pix))",
        "The --image is too large for the server. Have the test write a smaller picture.",
    ),
    Kind(
        r"image.format|(invalid|unknown|unsupported).image(?!.input)|image: unknown format",
        "The server cannot read the --image. Have the test write a PNG or a JPEG.",
    ),
    Kind(
        r"max_tokens_exceeded|^400.*max_(completion_)?tokens",
        "The reply ran into a limit on tokens. Change --max-tokens, or lower --effort.",
    ),
    Kind(
        r"context.(length|window|size)|prompt is too long|^413",
        "The prompt is too long. Send less --context or a smaller --image, "
        "or choose a larger --model.",
    ),
    Kind(r"moderation|content.(policy|filter)", FILTERED),
    Kind(r"unknown_url|unexpected endpoint|^404 404 page not found", NO_V1),
]
THE_ACCOUNTS = [
    Kind(r"free.models.per.day", "Today's requests are used up. They come back at midnight UTC."),
    Kind(
        r"^401|invalid_api_key",
        "The key was refused. Check OPENROUTER_API_KEY (LOOP_API_KEY with --base-url).",
    ),
    Kind(
        r"key.limit", "This key has spent its own limit. Raise that at https://openrouter.ai/keys."
    ),
    Kind(
        r"^402|insufficient.(quota|credit)|payment_required",
        "The account needs credit. A negative balance blocks free models.",
    ),
]
HOPELESS = THE_REQUESTS + THE_ACCOUNTS
# These are the model's like any other, but there is something more to say.
THE_MODELS = [
    Kind(
        r"data.policy|privacy_restricted",
        "Allow this model at https://openrouter.ai/settings/privacy, or use another.",
    ),
    Kind(r"image.input|support (image|vision)", "Choose a --checker-model that can see pictures."),
    Kind(r"refusal|model refused", REFUSED),
    Kind(r"per.day|limit_rpd|daily limit", "This model has had its fill for today. Use another."),
]
LABELS = ("code", "type", "error_type", "reason")  # the fields in which servers name a cause
THE_ACCOUNTS_WILL_PASS = ("in_flight", "free-models-per-min")
TOKENS_ASKED = re.compile(r"length is (\d+).* requested \D*(\d+).* (\d+) in the (output|compl)")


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
        advice = (
            "Check your network, or that the server at --base-url is running. "
            "The one that --local starts ends if memory runs out."
        )
        return Failure(words, advice, waits=[1])
    if isinstance(error, httpx.TimeoutException):
        return passing("Timed out: the server went silent.", SLOW_ADVICE)
    return passing(f"The connection dropped: {error}.")


def diagnose(status: int, body: Any, headers: Any) -> Failure:
    """Turn a server's complaint into its own words, advice and a plan for retries."""
    if status == 200 and not isinstance(body, dict):
        return Failure(NOT_CHAT, NO_V1)
    error = part_of(body, "error") or (body if isinstance(body, dict) else {})
    details, availability = part_of(error, "metadata"), part_of(error, "availability")
    if status == 200:  # the real status is inside
        status = int(error["code"]) if str(error.get("code")).isdecimal() else 502
    reasons = details.get("reasons", "")
    said = hide_keys(f"{error.get('message') or body} {details.get('raw') or ''} {reasons}")
    said = " ".join(two_ends(said, 600).split())
    labels = [part.get(name) for part in (error, details, availability) for name in LABELS]
    facts = f"{status} {said} {labels} {reasons and 'moderation'}".lower()
    # A provider's key and credit are OpenRouter's affair, unless the user brought that key.
    the_providers = details.get("provider_name") or "provider returned error" in facts
    hopeless = THE_REQUESTS if the_providers and not details.get("is_byok") else HOPELESS
    will_pass = availability.get("retryable", status in (408, 429) or status >= 500)
    wait = hinted_wait({**availability, **part_of(details, "headers"), **headers})
    waits = [wait] * 3 if wait else PER_MINUTE_WAITS if status in (402, 429) else USUAL_WAITS

    words = f"The server said ({status}): {said}"
    if any(sign in facts for sign in THE_ACCOUNTS_WILL_PASS) and wait <= LONGEST_WAIT:
        failure = Failure(words, ACCOUNTS_LIMIT, waits)
    elif advice := cap_too_high(facts) or advice_in(hopeless, facts):
        failure = Failure(words, advice)
    elif advice := advice_in(THE_MODELS, facts) or why_not_to_wait(will_pass, wait):
        failure = Failure(words, advice, the_models=True)
    else:
        failure = Failure(words, BUSY_ADVICE, waits, the_models=True)
    failure.complaint = f"{status} {error.get('param')} {said}"
    return failure


def advice_in(kinds: list[Kind], facts: str) -> str:
    return next((kind.advice for kind in kinds if re.search(kind.pattern, facts)), "")


def cap_too_high(facts: str) -> str:
    """A server counts the longest reply that is allowed as part of the request's length."""
    asked = TOKENS_ASKED.search(facts)
    context, total, reply = map(int, asked.groups()[:3]) if asked else (0, 0, 0)
    room = context - (total - reply)
    return f"The prompt leaves room for {room} tokens. Lower --max-tokens." if room > 0 else ""


def why_not_to_wait(will_pass: bool, wait: float) -> str:
    if wait > LONGEST_WAIT:
        return f"It asks for a wait of {wait / 60:.0f} minutes. Resume then."
    return "" if will_pass else ANOTHER_MODEL


def part_of(fields: Any, name: str) -> dict[str, Any]:
    part = isinstance(fields, dict) and fields.get(name)
    return part if isinstance(part, dict) else {}


def hinted_wait(fields: dict[str, Any]) -> float:
    """The seconds that the server asks for, or 0. It gives a count, or a time in milliseconds."""
    hints = {name.lower().replace("_", "-"): str(value) for name, value in fields.items()}
    seconds, reset = hints.get("retry-after", ""), hints.get("x-ratelimit-reset", "")
    if seconds.replace(".", "", 1).isdecimal():
        return float(seconds)
    return max(1, int(reset) / 1000 - time.time()) if len(reset) == 13 and reset.isdecimal() else 0
