"""Secrets that are known by their value: those in the environment and in the files of secrets.

Confined code gets a stand-in for each. And as a CI service does, we hide each in all output.
"""

import os
import re
import shlex
from urllib.parse import unquote

from ..basics.keys import STAND_IN, VARIABLES, hide_keys, settings_in, text_in
from ..basics.place import at
from ..basics.text import as_a_word, digest
from .secrets import URL_PASSWORD, hide, mark_for, take_out

SECRET_NAME = re.compile(
    r"KEY(?![A-RT-Z])|TOKEN(?!I)|SECRET|PASS(?!E|I|T)|(?<=.)(?<!OLD)PWD|_PW\b|_PAT\b|CREDENTIAL"
    r"|AUTH(?!OR(?!IZ))|SALT|PRIVATE|DSN|COOKIE|WEBHOOK"
)
# Such a name may also hold a switch, a count or a path, as AUTH_ENABLED and MAX_TOKENS do.
NO_SECRET = ("", "true", "false", "yes", "no", "on", "off", "none")
SETTING = re.compile(r"""[:=][ \t]*["']?([^\s"',]{8,})""")  # in a file of any format
# pytest leaves out the middle of a long value. The groups are what stands on each side of the dots.
SHORTENED = re.compile(r"""(?<![^\s'"])[^\s'"]{0,200}?([^\s'"]{8})?\.\.\.([^\s'"]{8})?[^\s'"]*""")
LONGER = 8  # characters


def is_secret(name: str, value: str) -> bool:
    """When in doubt, it is."""
    is_plain = value.lower() in NO_SECRET or (value.isdecimal() and len(value) < 5)
    is_a_path = os.path.exists(value) if os.path.isabs(value) else os.path.isfile(at(value))
    if is_plain or is_a_path or value.startswith("${"):
        return False
    return bool(SECRET_NAME.search(name.upper())) or " password=" in value  # as for libpq


def stand_in(name: str, value: str, is_secret_anyway: bool = False) -> str:
    """The value, with nothing of a secret left but its length. It passes for hex and base64."""
    secrets = list(take_out(value)[1].values())
    if not URL_PASSWORD.search(value) and (
        is_secret_anyway or is_secret(name, value) or hide_keys(value) != value
    ):
        secrets = [value.rstrip("=")]
    for secret in filter(None, secrets):
        filling = ("1" if secret.isdecimal() else digest(name)) * len(secret)
        # A password may be the user's name too, and that stays.
        value = filling[: len(secret)].join(value.rsplit(secret, 1))
    return value


def variables_for(is_trusted: bool) -> dict[str, str]:
    """Even your own tests, unconfined, do not get the loop's keys."""
    if is_trusted:
        return {k: v for k, v in os.environ.items() if k not in VARIABLES and hide_keys(v) == v}
    return {name: stand_in(name, value) for name, value in os.environ.items()}


def is_dotenv(path: str) -> bool:
    name = os.path.basename(path).lower()
    return name != ".envrc" and (".env" in name or name in (".flaskenv", ".dev.vars"))


def dotenv_for_the_copy(path: str, is_trusted: bool) -> bytes:
    """As variables_for has them. A comment may hold an earlier secret, and needs trust too."""
    text, lines = text_in(path), []
    if is_trusted:
        return "".join(
            x for x in text.splitlines(True) if not any(map(x.count, VARIABLES))
        ).encode()
    for name, value, line in settings_in(text):
        # Whatever it is called, one long word of noise is a secret.
        is_noise = len(value) > 15 and value.isalnum() and not STAND_IN.fullmatch(value)
        new = stand_in(name, value, is_noise)
        lines.append(line if new == value else f"{line.split('=')[0]}={shlex.quote(new)}")
    return "\n".join([*lines, ""]).encode()


def secrets_in_use(names: list[str]) -> set[str]:
    """Those of the environment, and whatever is hidden in the files that a model is sent."""
    hidden = (take_out(text_in(name))[1].values() for name in names)
    return values_of(dict(os.environ)).union(*hidden)


def values_in(path: str) -> set[str]:
    """What must be hidden of a file of secrets."""
    text = text_in(path)
    if not is_dotenv(path):
        return set(SETTING.findall(text))
    settings = settings_in(text)
    longer = {value for _, value, _ in settings if len(value) >= LONGER}
    return longer | values_of({name: value for name, value, _ in settings})


def values_of(variables: dict[str, str]) -> set[str]:
    """Each secret, the parts of one that is a list or has several lines, and a URL's password."""
    found = set()
    for name, value in variables.items():
        if is_secret(name, value):
            parts = value.replace(",", " ").replace("password=", " ").split()
            found |= {value, *(part for part in parts if len(part) >= LONGER)}
        for url in URL_PASSWORD.finditer(value):
            found |= {url["value"], unquote(url["value"])}
    return found


def hide_values(text: str, values: set[str]) -> str:
    """A short value counts only as a whole word, or the password `test` would blot out pytest."""
    forms = {form for value in values for form in (value, repr(value)[1:-1]) if form in text}
    for shortened in SHORTENED.finditer(text):
        if any(end and end in value for end in shortened.groups() for value in values):
            forms.add(shortened[0])
    for form in sorted(filter(str.strip, forms), key=len, reverse=True):
        mark = mark_for(form)
        text = as_a_word(form).sub(mark, text) if len(form) < LONGER else text.replace(form, mark)
    return hide(text)
