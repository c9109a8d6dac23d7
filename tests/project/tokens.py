"""Made-up secrets, put together from pieces so that no scanner takes them for real ones."""

import base64
import random
import string
import textwrap

DICE = random.Random(1)


def noise(length, letters=string.ascii_letters + string.digits):
    return "".join(DICE.choices(letters, k=length))


def encoded(text):
    return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")


def private_key(kind="RSA PRIVATE KEY", headers="", length=1192):
    body = "\n".join(textwrap.wrap(base64.b64encode(DICE.randbytes(length)).decode(), 64))
    return f"-----BEGIN {kind}-----\n{headers}{body}\n-----END {kind}-----"


HEX = "0123456789abcdef"
TOKENS = {
    "github": "gh" + "p_" + noise(36),
    "github, fine-grained": "github" + f"_pat_{noise(22)}_{noise(59)}",
    "gitlab": "gl" + f"pat-{noise(9)}-{noise(10)}",
    "aws": "AK" + "IA" + noise(16, string.ascii_uppercase),
    "azure": "Account" + f"Key={noise(86)}==",
    "google": "AI" + "za" + noise(35),
    "slack": "xo" + "xb-1234567890-1234567890123-Q" + noise(23),
    "slack hook": "https://hooks." + f"slack.com/services/T0AB12/B0CD34/{noise(24)}",
    "stripe": "sk" + "_live_" + noise(99),
    "sendgrid": "S" + f"G.{noise(22)}.{noise(43)}",
    "openai": "s" + f"k-{noise(20)}T3Blbk" + f"FJ{noise(20)}",
    "openai project": "s" + "k-proj-" + noise(120),
    "openrouter": "s" + "k-or-v1-" + noise(64, HEX),
    "anthropic": "s" + f"k-ant-api03-{noise(40)}_{noise(52)}",
    "hugging face": "h" + "f_" + noise(34),
    "npm": "np" + "m_" + noise(36),
    "pypi": "py" + "pi-AgEIcHlwaS5vcmc" + noise(120),
    "discord": f"M{noise(25)}.{noise(6)}.{noise(38)}",
    "telegram": "1234567890:" + noise(35),
    "mailchimp": noise(32, HEX) + "-us" + "12",
    "jwt": ".".join([encoded('{"alg":"HS256"}'), encoded('{"sub":"someone"}'), noise(43)]),
}
GITHUB, STRIPE, SLACK = TOKENS["github"], TOKENS["stripe"], TOKENS["slack"]
