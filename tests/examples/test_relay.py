"""examples/relay.py: the gate for outside agents."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import relay

from maker_checker.basics import keys

SCRIPT = Path(relay.__file__)
PYTHON = f'"{sys.executable}"'
GREEN, RED = ["--test", "exit 0"], ["--test", "exit 2"]
REVIEW = ["--review-out", "review.md"]


def write(name, text):
    Path(name).write_bytes(text.encode())


@pytest.fixture(autouse=True)
def clean_review(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("tmp")))
    write("review.md", "Looks right.\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize(("text", "code"), [("Très bien\r\n", 0), ("blocker: café\r\n", 1)])
def test_reviews_are_read_in_any_case_and_encoding(encoding, text, code):
    Path("review.md").write_bytes(text.encode(encoding))
    assert relay.main(["--gate", *GREEN, *REVIEW, "--blocker-pattern", "^BLOCKER"]) == code


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-be", "utf-16-le"])
def test_an_encoding_that_is_not_marked_keeps_the_gate_shut_until_it_is_named(capsys, encoding):
    Path("review.md").write_bytes("Très bien\r\n".encode(encoding))
    assert relay.main(["--gate", *GREEN, *REVIEW]) == 1
    assert "--encoding" in capsys.readouterr().out
    assert relay.main(["--gate", *GREEN, *REVIEW, "--encoding", encoding]) == 0


@pytest.mark.parametrize("named", [[], ["--encoding", "gbk"], ["--encoding", "cp1251"]])
@pytest.mark.parametrize(("text", "code"), [("很好\n", 0), ("Fine\n", 0), ("阻断\n", 1)])
def test_utf_8_is_read_whatever_encoding_is_named(named, text, code):
    write("review.md", text)
    assert relay.main(["--gate", *GREEN, *REVIEW, "--blocker-pattern", "阻断", *named]) == code


@pytest.mark.parametrize(
    "data",
    [b"", b"\x89PNG\0\0\0\0", "Fine.\r\n".encode("utf-16") + b"BLOCKER: a leak\n", None],
    ids=["empty", "binary", "mixed encodings", "missing"],
)
def test_without_a_readable_review_it_is_the_checkers_move(capsys, data):
    os.remove("review.md") if data is None else Path("review.md").write_bytes(data)
    assert relay.main(["--tick", *GREEN, *REVIEW]) == 1
    assert "Checker's move" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("codec", "word"),
    [
        ("gbk", "阻断"),
        ("gbk", "未知"),  # its bytes are sound UTF-8 too
        ("cp1251", "БЛОКЕР"),
        ("euc-kr", "차단"),
        ("shift_jis", "重大"),
        ("iso2022_jp", "重大"),
        ("cp1250", "překážka"),  # looks Western
        ("mac_roman", "bloqué"),
    ],
)
def test_a_misread_review_never_opens_the_gate(capsys, codec, word):
    gate = ["--gate", *GREEN, *REVIEW, "--blocker-pattern", word]
    Path("review.md").write_bytes(f"{word}: line 3\r\n".encode(codec))
    assert relay.main(gate) == 1
    assert "--encoding" in capsys.readouterr().out
    assert relay.main([*gate, "--encoding", codec]) == 1
    assert f"{word}: line 3" in capsys.readouterr().out
    Path("review.md").write_bytes(f"{word[::-1]}: line 3\r\n".encode(codec))
    assert relay.main([*gate, "--encoding", codec]) == 0


@pytest.mark.parametrize(
    ("value", "hidden"),
    [
        ("made-up-7f3a9c1e5b2d", True),
        ("Zx81Qw7LpT", True),
        ("lm-studio", False),
        ("sk-no-key-required", False),
        ("EMPTY", False),
        ("x1y2", False),
    ],
)
def test_it_hides_the_keys_that_the_package_hides(monkeypatch, value, hidden):
    monkeypatch.setenv("LOOP_API_KEY", value)
    shown = f"Key: {relay.HIDDEN if hidden else value}"
    assert relay.printable(f"Key: {value}") == keys.hide_keys(f"Key: {value}") == shown


@pytest.mark.parametrize(
    ("line", "pattern"),
    [
        ("Bloque\u0301", "^bloqué"),
        ("\x1b[31mBLOCKER\x1b[0m: line 3", "^BLOCKER:"),
        ("\ufeffMust\xa0fix", "^must fix"),
        ("Bloqué", "bloqué".encode().decode("ascii", "surrogateescape")),
    ],
    ids=["loose accent", "colours", "pasted", "ASCII locale"],
)
def test_a_blocker_that_a_person_would_see_closes_the_gate(line, pattern):
    write("review.md", f"Review\n{line}\n")
    assert relay.main(["--gate", *GREEN, *REVIEW, "--blocker-pattern", pattern]) == 1


@pytest.mark.parametrize("key", ["made-up-7f3a9c1e5b2d", "sk-or-v1-" + "0f" * 32])
@pytest.mark.parametrize("padding", [None, 0, relay.OUTPUT_SHOWN - 14])
def test_no_key_is_printed_from_a_review_or_a_test(monkeypatch, capsys, key, padding):
    monkeypatch.setenv("LOOP_API_KEY", "made-up-7f3a9c1e5b2d")
    monkeypatch.setenv("OPENROUTER_API_KEY", "lm-studio")
    write("review.md", f"BLOCKER: lm-studio has {key} {'.' * (padding or 0)}")
    shows_it = ["--test", f"""{PYTHON} -c "raise SystemExit(open('review.md').read())" """]
    assert relay.main(["--tick", *(GREEN if padding is None else shows_it), *REVIEW]) == 1
    said = capsys.readouterr().out
    assert key[-8:] not in said and "key]" in said
    assert padding or "lm-studio" in said


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (["--help"], 0),
        (["--print-check", *GREEN, *REVIEW, "--blocker-pattern", "阻断"], 0),
        (["--tick", *GREEN, *REVIEW, "--blocker-pattern", "阻断", "--goal", "café"], 1),
        (["--gate", "--阻断"], 64),
    ],
)
def test_a_narrow_console_changes_no_exit_code(monkeypatch, words, code):
    write("review.md", "阻断: line 3\n")
    write("relé.py", SCRIPT.read_text("utf-8"))
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    monkeypatch.setenv("COLUMNS", "1")
    run = subprocess.run([sys.executable, "relé.py", *words], capture_output=True)
    assert run.returncode == code and b"Traceback" not in run.stderr
    assert ("阻断".encode() in run.stdout) == ("--print-check" in words)


def test_the_printed_check_keeps_the_encoding(capsys):
    Path("review.md").write_bytes("Всё верно\n".encode("cp1251"))
    relay.main(["--print-check", *GREEN, *REVIEW, "--encoding", "cp1251"])
    assert subprocess.run(capsys.readouterr().out.strip(), shell=True).returncode == 0


def test_a_test_that_hangs_closes_the_gate():
    hang = ["--test", f'{PYTHON} -c "import time; time.sleep(60)"', "--test-timeout", "0.3"]
    assert relay.main(["--gate", *hang, *REVIEW]) == 1


def test_ticks_are_counted_until_a_reset(capsys):
    tick = ["--tick", *RED, *REVIEW]
    codes = [relay.main([*tick, "--goal", "Ship it"]), *(relay.main(tick) for _ in range(4))]
    said = capsys.readouterr().out
    assert codes == [1, 1, 1, 2, 2] and "Maker's move" in said and said.count("Ship it") == 5
    assert [relay.main(w) for w in (["--reset"], tick, ["--tick", *GREEN, *REVIEW])] == [0, 1, 0]


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["--tick", *GREEN],
        ["--gate", *REVIEW],
        ["--tick", *GREEN, *REVIEW, "--max", "x"],
        ["--gate", *GREEN, *REVIEW, "--blocker-pattern", "("],
        ["--gate", *GREEN, *REVIEW, "--blocker-pattern", "a{99999999999999999999}"],
        ["--gate", *GREEN, *REVIEW, "--blocker-pattern", "(" * 2000 + "a" + ")" * 2000],
        ["--gate", *GREEN, *REVIEW, "--encoding", "klingon"],
        ["--gate", *GREEN, *REVIEW, "--encoding", "hex"],
        ["--tick", *GREEN, *REVIEW, "--state", "review.md"],
        ["--reset", "--state", "review.md"],
    ],
)
def test_wrong_usage_is_neither_complete_nor_give_up(words):
    assert (relay.main(words), Path("review.md").read_text()) == (64, "Looks right.\n")


def test_the_printed_check_survives_the_shell(capsys):
    test = f"""{PYTHON} -c "print('a $b')" && exit 0"""
    relay.main(["--print-check", "--test", test, "--review-out", "it's mine.md"])
    command = capsys.readouterr().out.strip()
    for review, code in [("Fine", 0), ("BLOCKER", 1)]:
        write("it's mine.md", review)
        assert subprocess.run(command, shell=True).returncode == code


def test_the_self_test_needs_no_package_and_leaves_nothing():
    command = [sys.executable, "-I", "-S", SCRIPT, "--self-test"]
    assert subprocess.run(command).returncode == 0
    assert (os.listdir(), os.listdir(os.environ["TMPDIR"])) == (["review.md"], [])


def test_the_self_test_can_fail(monkeypatch):
    monkeypatch.setattr(relay, "gate", lambda args: None)
    assert relay.main(["--self-test"]) == 1
