"""Which files are secrets, what is hidden in any other text, and how it is put back."""

import json
import re
import textwrap
from pathlib import Path

import pytest
from harness import block, read, write
from running import git, lay_out, needs
from tokens import GITHUB, HEX, STRIPE, TOKENS, noise, private_key

import loop

MARK = "HIDDEN_SECRET_[0-9a-f]{8}"
SECRET_FILES = """
    .env .env.local .env-prod .env_local .env.production.local prod.env app.env.local .envrc
    sub/.ENV .env.bak secrets.yaml config/secrets.prod.yml app-secret.yaml credentials.json
    client_secret.json client_secret_1.apps.example.com.json .streamlit/secrets.toml .pypirc .npmrc
    .pgpass .netrc _netrc .git-credentials SERVER.PEM server.key server.key.old id_rsa id_ed25519
    id_rsa_work cert.p12 prod.tfvars terraform.tfstate.backup service-account.json token.json
    .aws/credentials .ssh/config .kube/config secrets/db_password.txt
"""
ORDINARY_FILES = """
    secrets.py test_secrets.py credentials.ts secrets/store.go docs/secrets.md secret_santa.csv
    env.py environment.yml .environment.py vite.env.d.ts .env.example .env.local.sample id_rsa.pub
    monkey keys.json api.key.js tokenizer.json config.json
"""
KEY = private_key()


@pytest.fixture
def edited(server):
    """The state after a Maker has made `change` of what it was shown of a file."""

    def run(text, change):
        def reply(request):
            shown = request["messages"][1]["content"].split("```\n")[1]
            return block(change(shown), "")

        write("a.txt", text)
        server.script = reply
        no_review = {"checker": "none", "checks": [lambda *_: loop.Verdict(True)]}
        return loop.run_loop("t", 1, file="a.txt", quiet=True, **no_review)

    return run


@pytest.fixture
def hide(server, edited):
    """A text as the Maker is shown it. An edit elsewhere in the file leaves it as it was."""

    def shown(text):
        edited(f"{text}\nthe end\n", lambda shown: f"{shown}more\n")
        assert Path("a.txt").read_bytes().decode().startswith(f"{text}\nthe end\n")
        assert read("a.txt").endswith("more\n")
        return server.to("maker")[-1].split("```\n")[1].removesuffix("\nthe end\n")

    return shown


@needs("git")
def test_files_of_secrets_are_known_by_name(server):
    lay_out({name: f"in {name}\n" for name in (SECRET_FILES + ORDINARY_FILES).split()})
    git("init", "-q")
    git("add", "-f", ".")
    sent = loop.run_loop("", review=True, staged=True, no_run=True)["start"]
    assert sorted(sent) == sorted(ORDINARY_FILES.split())


@pytest.mark.parametrize("token", TOKENS.values(), ids=TOKENS)
def test_a_token_is_hidden_whole_wherever_it_stands(hide, token):
    places = [
        "x = '{0}'",
        "KEY={0}",
        "a,{0},b",
        r'"one\n{0}"',
        "/bot{0}/send",
        "\x1b[31m{0}",
        "是{0}了",
    ]
    hidden = hide("\n".join(places).format(token))
    assert hidden == "\n".join(places).format(re.search(MARK, hidden)[0])


@pytest.mark.parametrize(
    "line", ["aws_secret_access_key = {}", 'AWS_SECRET="{}"', "secretAccessKey: '{}',"]
)
def test_the_secret_half_of_an_aws_key_is_known_by_its_label(hide, line):
    value = f"{noise(13)}/{noise(13)}+{noise(12)}"
    hidden = hide(line.format(value))
    assert value not in hidden and hidden.startswith(line.partition("{}")[0] + "HIDDEN_SECRET_")


@pytest.mark.parametrize(
    "text",
    [
        KEY,
        private_key("PRIVATE KEY", length=48),
        private_key("OPENSSH PRIVATE KEY"),
        private_key("ENCRYPTED PRIVATE KEY"),
        private_key("PGP PRIVATE KEY BLOCK", "Comment: mine\n\n"),
        private_key(headers=f"Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,{noise(32, HEX)}\n\n"),
        KEY.replace("\n", "\r\n"),
        textwrap.indent(KEY, " " * 8).strip(),
        json.dumps(KEY).strip('"'),
        KEY.replace("\n", '\\n"\n    "'),
        KEY[:520],
    ],
    ids=[
        "rsa",
        "short",
        "ssh",
        "encrypted",
        "pgp",
        "headers",
        "crlf",
        "yaml",
        "json",
        "pieces",
        "cut",
    ],
)
def test_a_private_key_is_hidden_whole(hide, text):
    hidden = hide(f'a = 1\nkey = "{text}"\nb = 2')
    assert re.fullmatch(f'a = 1\nkey = "{MARK}"\nb = 2', hidden)


@pytest.mark.parametrize(
    "text",
    [
        "import secrets\nHIDDEN_SECRET = secrets.token_hex(16)\n",
        f"SHA256 = '{noise(64, HEX)}'\nCOMMIT = '{noise(40, HEX)}'\nID = 'AC{noise(32, HEX)}'",
        'START = "-----BEGIN PRIVATE KEY-----"\nEND = "-----END PRIVATE KEY-----"\n' + noise(64),
        private_key("CERTIFICATE") + private_key("PUBLIC KEY"),
        "keyJsonSerializerFactory.getInstance().create(task-or-something-with-a-very-long-name)",
        "ACCA" + noise(200, "ACGT") + " ASIAPACIFICHEADQUARTERS",
        "if token.startswith(('ghp_', 'sk-or-v1-', 'xoxb-')): npm_package_version_of_the_project",
        noise(100_000),
    ],
    ids=[
        "module",
        "hashes",
        "header",
        "public",
        "words",
        "capitals",
        "prefixes",
        "noise",
    ],
)
def test_ordinary_code_is_left_as_it_is(hide, text):
    assert hide(text) == text


def test_each_mark_gets_its_own_secret_wherever_it_has_moved(edited):
    lines = [f"a = '{GITHUB}'\n", f"b = '{STRIPE}'\n", f"c = '{GITHUB}'\n"]
    edited("".join(lines), lambda shown: "".join(shown.splitlines(True)[::-1]))
    assert read("a.txt") == "".join(lines[::-1])


@pytest.mark.parametrize(
    "mark", ["HIDDEN_SECRET_1f2e3d4c", "HIDDEN_SECRET_1f2e3d4", "[hidden key]"]
)
def test_a_mark_that_is_not_the_files_own_is_refused(edited, mark):
    [this] = edited(f"a = '{GITHUB}'\n", lambda _: f"a = '{mark}'\n")["rounds"]
    assert "environment variable" in this["checker_feedback"] and GITHUB in read("a.txt")
    assert edited(f"a = '{mark}'\n", lambda _: f"b = '{mark}'\n")["status"] == "approved"


@pytest.mark.parametrize(
    "line",
    [
        "SECRET_KEY = '{}'",
        'SECRET_KEY: str = "{}"',
        'SECRET_KEY = (\n    "{}"\n)',
        "    'PASSWORD': '{}',",
        'app.config["JWT_SECRET"] = "{}"',
        'KEY = os.environ.get("API_KEY", "{}")',
        "const API_TOKEN = '{}';",
        "export PGPASSWORD={}",
        "      POSTGRES_PASSWORD: {}",
        "url = 'postgres://al:{}@localhost/shop'",
        "redis://:{}@cache:6379/0",
        "amqp://al:%40a/{}@queue/",
        "mongodb://al:$a{}@db/",
        "jdbc:postgresql://db/shop?user=al&password={}",
        "Server=db;User Id=al;Password={};",
        "SECRET_KEY = '%k{}'",
        "SECRET_KEY = '$k{}'",
        'SECRET_KEY = """{}"""',
        "API_KEY = env('API_KEY', default='{}')",
        "DB_PASSWORD = os.getenv('DB_PASSWORD') or '{}'",
        "EMAIL_HOST_PASSWORD = os.environ.get('EMAIL_PW', '{}')",
        "SECRET_KEY_FALLBACKS = ['a-{0}', 'b-{0}']",
        "ADMIN_PASSPHRASE: Final[str | None] = '{}'",
    ],
)
def test_a_setting_that_is_named_as_a_secret_is_hidden_and_so_is_a_urls_password(hide, line):
    hidden = hide(line.format("hunter-2!x"))
    assert "hunter" not in hidden and "HIDDEN_SECRET_" in hidden


@pytest.mark.parametrize(
    "line",
    [
        "password = 'hunter2'",
        "SECRET_KEY = os.environ['SECRET_KEY']",
        "API_KEY = read_key",
        "MONKEY = 'banana'",
        "AUTH_USER_MODEL = 'shop.User'",
        "NEEDED = ('API_KEY', 'DB_PASSWORD')",
        "url = f'postgres://{user}:{password}@db'",
        "http://localhost:8000/a@b",
        "postgres://al:%s@db, postgres://al:$DB_PASSWORD@db, postgres://al:${DB_PASSWORD}@db",
        "SORT_KEY = row['name']",
        "REQUIRED_KEYS = ['name', 'email']",
    ],
)
def test_other_settings_stay(hide, line):
    assert hide(line) == line
