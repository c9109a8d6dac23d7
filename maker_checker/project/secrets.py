"""One rule for all that is sent, stored or copied into the sandbox.

A file of secrets is left out, unless the user gave that very path. In any other text, a mark
such as HIDDEN_SECRET_1f2e3d4c stands for a token or a private key of a well-known shape, for the
password in a URL, and for the text of a setting that is named as a secret.
"""

import functools
import importlib
import os
import re
from collections.abc import Callable

from ..basics.errors import NoFile
from ..basics.keys import STAND_IN, hide_keys
from ..basics.text import digest

SECRET_FILE = re.compile(
    r"""
    (^|/)(
        \.env([._-][^/]*)? | [^/]*\.env(\.(local|dev|development|staging|prod|production))?
      | \.envrc | \.flaskenv | \.dev\.vars | \.secrets?
      | [._]netrc | \.pypirc | \.npmrc | \.pgpass | pgpass\.conf | \.my\.cnf | \.htpasswd
      | \.git-credentials | credentials | \.vault-token | \.s3cfg | \.boto | \.dockercfg
      | kubeconfig | \.kube/config | \.docker/config\.json | \.(ssh|aws|gnupg)/.*
      | id_(rsa|dsa|ecdsa|ed25519)([_-][\w-]*)?
      | [^/]*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate)
      | (token|service[_-]?account[^/]*)\.json
        # These names count for settings and data, and so secrets.py is ordinary code.
      | (([^/]*[._-])?(secrets?|credentials) | (secrets[._/-]|credentials[._-]|client_secret)[^/]*)
        \.(json|ya?ml|toml|ini|cfg|conf|properties|xml|txt|csv)
    )(\.bak|\.backup|\.old|\.orig|~)?$
    """,
    re.VERBOSE,
)
TEMPLATES = (".example", ".sample", ".template", ".dist")  # as in .env.example

# The plugins of detect-secrets that know a token by its shape. Its others guess, by entropy or
# by a word such as "password". Only their patterns are used, so nothing calls the network.
PLUGINS = """
    azure_storage_key.AzureStorageKeyDetector discord.DiscordBotTokenDetector
    github_token.GitHubTokenDetector gitlab_token.GitLabTokenDetector mailchimp.MailchimpDetector
    openai.OpenAIDetector pypi_token.PypiTokenDetector sendgrid.SendGridDetector
    slack.SlackDetector square_oauth.SquareOAuthDetector stripe.StripeDetector
    telegram_token.TelegramBotTokenDetector
"""
# What detect-secrets lacks, or finds in ordinary words too.
MORE_TOKENS = r"""
    (sk-(ant-[a-z]+\d\d|or-v\d|proj|svcacct)-|github_pat_|GOCSPX-|nvapi-)[\w-]{28}
  | (hf_|gsk_|npm_|xai-|whsec_)[A-Za-z0-9]{32}
  | AIza[\w-]{35}
  | eyJ[\w-]{10,1000}\.eyJ[\w-]+\.  # a JSON Web Token
  | (AKIA|ASIA)[A-Z0-9]{16}\b  # the name of an AWS key, and then the key itself
  | (?i:secret_?access_?key|aws_?secret(_?key)?)\W{1,6}(?P<value>[A-Za-z0-9/+]{40})(?![\w/+])
"""
# detect-secrets finds the first line of a key, even in code that only names that line.
PRIVATE_KEY = r"""
    (-{4,5}\ ?BEGIN[A-Z2 ]*PRIVATE\ KEY[A-Z ]*-{4,5} | Private-Lines:)
    ((?!----).){0,300}? [A-Za-z0-9/+]{43}  # past any headers and quotes, the key begins
    (   ((?!----).){0,20000} -{4,5}\ ?END[A-Z2 ]*-{4,5}
      | (.{0,20}?[A-Za-z0-9/+=]{16})* [A-Za-z0-9/+=]*  # or as far as it goes, if it was cut short
    )
"""
# Loading detect-secrets takes longer than a round, and no secret is without a long or mixed word.
LONG_WORD = re.compile(r"[A-Za-z0-9]{16}|(?=[\w/+-]{20}).{0,19}[A-Z]")
# Before the host, or else among the parameters. $NAME, %s and {name} only stand for one.
URL_PASSWORD = re.compile(
    r"""
    (?: ://[^\s:/@'"]{0,200}:(?P<before_host>)(?!\d+/) | (?:[?&]|;[ ]?)(?i:password|pwd)= )
    (?!\$[{(]|\$[A-Z_]+\b|%[(s]|[{<])
    (?P<value> (?(before_host) [^\s'",]{1,200}(?=@) | [^\s'"&;]{1,200} ) )
    """,
    re.VERBOSE,
)
# The text that is given to a setting in capitals, such as SECRET_KEY or 'PASSWORD'.
SETTING = re.compile(
    r"""
    \b(?=[A-Z])[A-Z\d_]{0,60}
    (?: (?P<sure> SECRET[A-Z\d_]{0,60} | API_KEYS | PASSWORDS )
      | (?:(?<![A-Z])(?:KEY|PASS|SALT)|APIKEY|TOKEN|PASS(?:WORD|WD|PHRASE)|_PWD?|CREDENTIAL)
        S?(?:_\d+)? )
    (?: (?: ['"]?\]?[ ]*(?::[ ]?[\w\[\]| ]{1,30}=|[:=])
            (?:[ ]*[\w.]+[(\[].{0,100}?(?:default=|[)\]][ ]or))?  # what stands in for a variable
          | ['"],(?=[^,\n]*\)) )  # the same, for getenv
        [ (]*(?(sure)(?P<list>\[)?)  # not every list of KEYS
        [ ]*(?:\n[ ]*)?[rb]?(?P<quote>"{3}|'{3}|['"])
        (?!(?:[A-Z_]+|\$\w+|%s)['"]|\$[{(]|%\(\w+\)s|[{<])
      | (?:=|:[ ]) (?=[^\s'"$({\[,;]{6,}[ ]*$) )  # as a shell or YAML has it
    (?P<value> (?(quote) (?:(?!(?P=quote)).){4,}
                         (?(list)(?:(?P=quote),\s*(?P=quote)(?:(?!(?P=quote)).)+)*) (?=(?P=quote))
                       | \S+ ) )
    """,
    re.VERBOSE | re.MULTILINE,
)
MARK = re.compile(r"HIDDEN_SECRET_[0-9a-f]{4,8}|\[hidden key\]")

Secrets = dict[str, str]  # by mark: what it stands for


def is_secret_file(path: str | os.PathLike[str]) -> bool:
    """Goes by the name of a file, and by the folder that it lies in."""
    name = os.fspath(path).replace("\\", "/").lower()
    return bool(SECRET_FILE.search(name)) and not name.endswith(TEMPLATES)


def hide(text: str) -> str:
    """The text without our API keys, and with a mark for each other secret."""
    return take_out(text)[0]


def hide_in_task(text: str) -> str:
    """An example may need its made-up password, so one that is a plain word stays."""
    return take_out(text, STAND_IN.fullmatch)[0]


def mark_for(password: str) -> str:
    """It has too few bits to confirm a guess at the password."""
    return f"HIDDEN_SECRET_{digest(password)[:4]}0000"


def take_out(text: str, stays: Callable[[str], object] = MARK.search) -> tuple[str, Secrets]:
    """A secret always gets the same mark, so a draft may move it, and a later run knows it."""
    secrets: Secrets = {}

    def marked(match: re.Match[str]) -> str:
        secret, is_token = match["value"] or match[0], match.re.flags & re.DOTALL
        if not is_token and (MARK.search(secret) or stays(secret)):
            return match[0]
        mark = mark_for(secret)
        if is_token or secrets.get(mark, secret) != secret:
            mark = f"HIDDEN_SECRET_{digest(secret)[:8]}"
        secrets[mark] = secret
        return mark.join(match[0].rsplit(secret, 1))

    text = hide_keys(text)
    text = shapes().sub(marked, text) if LONG_WORD.search(text) else text
    return SETTING.sub(marked, URL_PASSWORD.sub(marked, text)), secrets


def put_back(draft: str, original: str) -> str:
    """The draft with the secrets of its original in place of their marks."""
    if not MARK.search(draft):
        return draft
    secrets = {mark: mark for mark in MARK.findall(original)} | take_out(original)[1]
    try:
        return MARK.sub(lambda match: secrets[match[0]], draft)
    except KeyError as unknown:
        raise NoFile(
            f"{unknown} stands for a secret that this file never held. Keep each of the file's own "
            "marks exactly as it is, and read any other secret from an environment variable."
        ) from None


@functools.cache
def shapes() -> re.Pattern[str]:
    patterns = [MORE_TOKENS]
    for name in PLUGINS.split():
        module, plugin = name.split(".")
        found = getattr(importlib.import_module(f"detect_secrets.plugins.{module}"), plugin)
        patterns += [each.pattern for each in found.denylist]
    # A token has 20 characters or more, does not begin deep inside a word, and runs to its end.
    start = r"(?<![A-Za-z0-9]{4}) (?=\w[\w.:/+=-]{19}|(?i:secret|aws))"
    token = rf"{start} ({'|'.join(patterns)}) [\w-]*"
    return re.compile(f"{PRIVATE_KEY}|{token}", re.VERBOSE | re.DOTALL | re.ASCII)
