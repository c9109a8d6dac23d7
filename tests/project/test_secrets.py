"""Which files are secrets, what is hidden in any other text, and how it is put back."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from tokens import GITHUB, HEX, STRIPE, TOKENS, noise, private_key

from maker_checker.basics.errors import NoFile
from maker_checker.project.secrets import hide, is_secret_file, put_back

ROOT = Path(__file__).resolve().parents[2]
SECRET_FILES = r"""
    .env .env.local .env-prod .env_local .env.production.local prod.env app.env.local .envrc
    sub/.ENV .env.bak secrets.yaml config/secrets.prod.yml app-secret.yaml credentials.json
    client_secret.json client_secret_1.apps.example.com.json .streamlit/secrets.toml .pypirc .npmrc
    .pgpass .netrc _netrc .git-credentials SERVER.PEM server.key server.key.old id_rsa id_ed25519
    id_rsa_work cert.p12 prod.tfvars terraform.tfstate.backup service-account.json token.json
    .aws/credentials .ssh/config .kube/config secrets/db_password.txt C:\work\.env
"""
ORDINARY_FILES = """
    secrets.py test_secrets.py credentials.ts secrets/store.go docs/secrets.md secret_santa.csv
    env.py environment.yml .environment.py vite.env.d.ts .env.example .env.local.sample id_rsa.pub
    monkey keys.json api.key.js tokenizer.json config.json
"""
KEY = private_key()


def test_files_of_secrets_are_known_by_name():
    assert [name for name in SECRET_FILES.split() if not is_secret_file(name)] == []
    assert [name for name in ORDINARY_FILES.split() if is_secret_file(Path(name))] == []


@pytest.mark.parametrize("token", TOKENS.values(), ids=TOKENS)
def test_a_token_is_hidden_whole_wherever_it_stands(token):
    mark = hide(token)
    assert mark.startswith("HIDDEN_SECRET_") and len(mark) == 22
    places = ["x = '{}'", "KEY={}\n", "a,{},b", r'"one\n{}"', "/bot{}/send", "\x1b[31m{}", "是{}了"]
    for place in places:
        assert hide(place.format(token)) == place.format(mark)
        assert put_back(place.format(mark), f"# {token}\n") == place.format(token)


@pytest.mark.parametrize(
    "line", ["aws_secret_access_key = {}", 'AWS_SECRET="{}"', "secretAccessKey: '{}',"]
)
def test_the_secret_half_of_an_aws_key_is_known_by_its_label(line):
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
def test_a_private_key_is_hidden_whole(text):
    source = f'a = 1\nkey = "{text}"\nb = 2\n'
    hidden = hide(source)
    assert hidden == f'a = 1\nkey = "{hide(text)}"\nb = 2\n' and len(hide(text)) == 22
    assert put_back(hidden, source) == source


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
def test_ordinary_code_is_left_as_it_is(text):
    assert hide(text) == text == put_back(text, "")


def test_each_mark_gets_its_own_secret_wherever_it_has_moved():
    original = f"a = '{GITHUB}'\nb = '{STRIPE}'\nc = '{GITHUB}'\n"
    a, b, _ = hide(original).splitlines()
    assert hide(hide(original)) == hide(original)
    assert put_back(f"{b}\n{a} # é\n", original) == f"b = '{STRIPE}'\na = '{GITHUB}' # é\n"


@pytest.mark.parametrize("mark", [hide(STRIPE), hide(GITHUB)[:-1], "[hidden key]"])
def test_a_mark_that_is_not_the_files_own_is_refused(mark):
    with pytest.raises(NoFile, match="environment variable"):
        put_back(f"a = '{mark}'", f"a = '{GITHUB}'")
    assert put_back(f"b = '{mark}'", f"a = '{mark}'") == f"b = '{mark}'"


def test_the_scanner_is_not_loaded_for_the_lessons_own_words():
    program = (
        "import sys, loop; from maker_checker.project.secrets import hide\n"
        "[hide(v) for k, v in vars(loop).items() if k.isupper() and isinstance(v, str)]\n"
        "assert 'detect_secrets' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)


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
def test_a_setting_that_is_named_as_a_secret_is_hidden_and_so_is_a_urls_password(line):
    text = line.format("hunter-2!x") + "\n"
    assert "hunter" not in hide(text) and hide(hide(text)) == hide(text)
    assert put_back(hide(text), text) == text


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
def test_other_settings_stay(line):
    assert hide(line) == line
