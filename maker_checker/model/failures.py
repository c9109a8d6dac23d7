"""Why a request failed, what the user can do about it, and whether to try again."""

import re
from collections.abc import Sequence
from typing import Any

from ..basics.errors import Stop
from ..basics.keys import hide_keys
from ..basics.text import load_json, two_ends

LONGEST_WAIT = 300  # seconds; if the server asks for more, stop and let the user resume
USUAL_WAITS = (1, 3, 9)
PER_MINUTE_WAITS = (5, 15, 45)  # they add up to more than a minute
SLOW_ADVICE = "If the model is just slow, raise --timeout."
BUSY_ADVICE = "Try again later, or name a --fallback-model, such as openrouter/free."
ANOTHER_MODEL = (
    "This model cannot answer, and retrying will not help. Name another with --model or "
    "--fallback-model: on OpenRouter, try openrouter/free. Elsewhere, --base-url ends in /v1."
)
ACCOUNTS_LIMIT = "That limit is your account's, and passes by itself. Resume in a minute."
FILTERED = "The provider's content filter stopped it. Reword the task, or choose another --model."
REFUSED = "The model refused to answer. Reword the task, or name a --fallback-model."
NOT_CHAT = "The answer was not a chat reply that is streamed as plain text."
NO_V1 = "Check --base-url: it usually ends in /v1."
NO_SERVER = """\
Check your network, or that the server at --base-url is running. \
The one that --local starts ends if memory runs out."""
NO_TRUST = """\
The server's certificate is not trusted. If your company or school has its own, \
set SSL_CERT_FILE to the path of that .pem file."""

# The advice for each pattern of "status, words and labels". No wait and no other model cures these,
THE_REQUESTS = {
    r"image_too_large|^4.*image.{0,60}(too (large|big)|exceeds? .{0,20}(size|[km]b|bytes|pix))": (
        "The --image is too large for the server. Have the test write a smaller picture."
    ),
    r"image.format|(invalid|unknown|unsupported).image(?!.input)|image: unknown format": (
        "The server cannot read the --image. Have the test write a PNG or a JPEG."
    ),
    r"max_tokens_exceeded|^400.*max_(completion_)?tokens|can only afford": (
        "The reply ran into a limit on tokens. Change --max-tokens, or lower --effort."
    ),
    r"context.(length|window|size)|prompt is too long|^413": (
        "The prompt is too long. Send less --context, lower --max-tokens, or use a larger --model."
    ),
    r"moderation|content.(policy|filter)|'reasons'": FILTERED,
    r"unknown_url|unexpected endpoint|^404 404 page not found": NO_V1,
}
THE_ACCOUNTS = {  # nor these.
    r"free.models.per.day": "Today's requests are used up. They come back at midnight UTC.",
    r"^401|invalid_api_key": (
        "The key was refused. Check OPENROUTER_API_KEY (LOOP_API_KEY with --base-url)."
    ),
    r"key.limit": "This key has spent its own limit. Raise that at https://openrouter.ai/keys.",
    r"^402|insufficient.(quota|credit)|payment_required": (
        "The account needs credit. A negative balance blocks free models."
    ),
}
THE_MODELS = {  # Any other failure goes to the next model. Of these there is more to say.
    r"data.policy|privacy_restricted": (
        "Allow this model at https://openrouter.ai/settings/privacy, or use another."
    ),
    r"image.input|support (image|vision)": "Choose a --checker-model that can see pictures.",
    r"refusal|model refused": REFUSED,
    r"per.day|limit_rpd|daily limit": "This model has had its fill for today. Use another.",
    r"^(?!408|429|5)|'retryable': false": ANOTHER_MODEL,
}


class Failure(Stop):
    """With no `waits` it is not retried. If it is `the_models`, another model may do."""

    facts = ""  # the status and all that the server said, in lower case

    def __init__(
        self, words: str, advice: str, waits: Sequence[float] = (), the_models: bool = False
    ) -> None:
        super().__init__(f"{words}\n{advice}")
        self.words, self.waits, self.the_models = words, waits, the_models


def passing(words: str, advice: str = BUSY_ADVICE) -> Failure:
    return Failure(words, advice, USUAL_WAITS, the_models=True)


def explain(error: Any) -> Failure:
    """The failure behind one of the SDK's exceptions."""
    import httpx

    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
        words = f"Could not connect to {error.request.url.netloc.decode()}: {error}."
        is_untrusted = "CERTIFICATE_VERIFY_FAILED" in words
        return Failure(words, NO_TRUST) if is_untrusted else Failure(words, NO_SERVER, [1])
    if isinstance(error, httpx.TimeoutException):
        return passing("Timed out: the server went silent.", SLOW_ADVICE)
    if isinstance(error, httpx.HTTPError):
        return passing(f"The connection dropped: {error}.")
    body = load_json(error.body) or error.body
    if error.status_code == 200 and not (isinstance(body, dict) and "error" in body):
        return Failure(NOT_CHAT, NO_V1)
    return diagnose(error.status_code, body, error.headers.get("retry-after", ""))


def diagnose(status: int, body: Any, retry_after: str = "") -> Failure:
    """Turn a server's complaint into its own words, advice and a plan for retries."""
    error = part_of(body, "error")
    details = part_of(error, "metadata")
    if status == 200:  # the real status is inside
        status = int(error["code"]) if str(error.get("code")).isdecimal() else 502
    said = hide_keys(f"{error.get('message') or body} {details.get('raw') or ''}")
    words = f"The server said ({status}): {' '.join(two_ends(said, 600).split())}"
    facts = f"{status} {said[:2000]} {str(error)[:2000]}".lower()
    # A provider's key and credit are OpenRouter's affair, unless the user brought that key.
    is_the_providers = "provider returned error" in facts or details.get("provider_name")
    the_accounts = {} if is_the_providers and not details.get("is_byok") else THE_ACCOUNTS
    wait = int(retry_after) if retry_after.isdecimal() else 0
    waits = [wait] * 3 if wait else PER_MINUTE_WAITS if status in (402, 429) else USUAL_WAITS
    if "in_flight" in facts or "free-models-per-min" in facts:
        failure = Failure(words, ACCOUNTS_LIMIT, waits)
    elif advice := advice_in(THE_REQUESTS | the_accounts, facts):
        failure = Failure(words, advice)
    elif advice := advice_in(THE_MODELS, facts):
        failure = Failure(words, advice, the_models=True)
    else:
        failure = Failure(words, BUSY_ADVICE, waits, the_models=True)
    if wait > LONGEST_WAIT and failure.waits:
        advice = f"It asks for a wait of {wait // 60} minutes. Resume then."
        failure = Failure(words, advice, the_models=True)
    failure.facts = facts
    return failure


def advice_in(kinds: dict[str, str], facts: str) -> str:
    return next((advice for pattern, advice in kinds.items() if re.search(pattern, facts)), "")


def part_of(fields: Any, name: str) -> dict[str, Any]:
    part = isinstance(fields, dict) and fields.get(name)
    return part if isinstance(part, dict) else {}
