"""Files as people save them, and input that makes no sense."""

import codecs
import os
import runpy
import tracemalloc
from pathlib import Path

import pytest
from harness import BAD, GOOD, KEY, TEST, block, read, write

import loop

FORMS = {
    "utf-8": lambda text: text.encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-le"),
    "windows-1252": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
}
FLAGS = ["--task-file", "--maker-prompt", "--checker", "--context", "--file"]


@pytest.mark.parametrize("form", FORMS)
def test_each_saved_form_gives_the_same_requests_and_the_file_keeps_its_form(server, cli, form):
    Path("mes données").mkdir()
    paths = {flag: Path("mes données", f"é {flag[2:]}.md") for flag in FLAGS}
    server.says(maker=[block("Voilà\n“neuf”\n", "markdown")])
    for save in (FORMS["utf-8"], FORMS[form]):
        for flag, path in paths.items():
            path.write_bytes(save(f"Café {flag}\ncosts 5 €\n"))
        assert cli(*[word for pair in paths.items() for word in pair]).status == "approved"
    assert server.requests[:2] == server.requests[2:]
    assert paths["--file"].read_bytes() == FORMS[form]("Voilà\n“neuf”\n")


def test_a_python_file_keeps_the_encoding_that_it_declares(server, cli):
    text = "# coding: shift_jis\nNAME = '日本'\n"
    Path("a.py").write_bytes(text.encode("shift_jis"))
    server.says(maker=[block(text + GOOD)])
    cli("t", "--file", "a.py")
    assert "日本" in server.to("maker")[0]
    assert Path("a.py").read_bytes() == (text + GOOD).encode("shift_jis")


def test_a_python_file_that_loses_its_coding_line_is_saved_as_python_will_read_it(server, cli):
    Path("a.py").write_bytes("# coding: latin-1\nNAME = 'café'\n".encode("latin-1"))
    server.says(maker=[block("NAME = 'café crème'\n")])
    assert cli("t", "--file", "a.py").code == 0
    assert runpy.run_path("a.py")["NAME"] == "café crème"


@pytest.mark.parametrize(
    ("encoding", "text"), [("gbk", "你好，世界。这是一个文件"), ("cp1251", "Привет, мир")]
)
def test_another_code_page_is_named_and_kept(server, cli, encoding, text):
    Path("a.txt").write_bytes(f"{text}\n".encode(encoding))
    server.says(maker=[block(f"{text}!\n", "text")])
    run = cli("t", "--file", "a.txt")
    assert run.code == 0 and run.said.count("--encoding") == 1 and text in server.to("maker")[0]
    assert Path("a.txt").read_bytes() == f"{text}!\n".encode(encoding)


@pytest.mark.skipif(os.name == "nt", reason="needs sparse files")
@pytest.mark.parametrize("flag", FLAGS)
def test_a_file_of_3_gb_is_refused_unread(server, cli, flag):
    with open("it", "wb") as file:
        file.truncate(3 * 10**9)
    tracemalloc.start()
    run = cli(flag, "it")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    os.remove("it")
    assert (run.code, server.requests) == (2, []) and "size limit" in run.said and peak < 10**8


@pytest.mark.skipif(os.name == "nt", reason="needs links")
@pytest.mark.parametrize("name", ["it", "it/a.py"])
@pytest.mark.parametrize("flag", ["--file", "--context", "--task-file"])
def test_a_link_that_loops_is_refused(server, cli, flag, name):
    os.symlink("it", "it")
    run = cli(flag, name)
    assert (run.code, server.requests) == (2, []) and name in run.said and "link" in run.said


def test_a_letter_that_the_encoding_lacks_goes_back_to_the_maker(server, cli):
    Path("a.txt").write_bytes("café".encode("cp1252"))
    server.says(maker=[block("café → thé\n", "text"), block("café, thé\n", "text")])
    assert cli("t", "--file", "a.txt").status == "approved"
    assert "cannot hold" in server.to("maker")[1]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes and links")
def test_the_file_keeps_its_mode_and_its_symlink(cli, check):
    write("real.py", BAD)
    Path("real.py").chmod(0o750)
    Path("solution.py").symlink_to("real.py")
    assert cli("t", "--file", "solution.py", *TEST).status == "approved"
    assert Path("solution.py").is_symlink() and read("real.py") == GOOD
    assert Path("real.py").stat().st_mode & 0o777 == 0o750


def test_a_new_file_can_be_in_a_new_folder(cli):
    assert cli("t", "--file", "src/new.py").code == 0 and read("src/new.py") == GOOD


def test_a_console_that_cannot_show_a_character_does_not_end_the_run(server, script, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    server.says(checker=["APPROVED ✅\n日本 \ud83d", "APPROVED"])
    assert script("loop.py", "t").code == 0 and "日本" in read("STATE.md")


@pytest.mark.parametrize("flag", FLAGS)
@pytest.mark.parametrize("kind", ["binary", "folder", "limit"])
def test_a_file_that_is_not_text_is_refused(server, cli, flag, kind):
    if kind == "folder":
        Path("it").mkdir()
    else:
        too_much = b"a" * (1_000_001 if flag == "--file" else 10_000_001)
        Path("it").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" if kind == "binary" else too_much)
    run = cli(flag, "it")
    assert (run.code, server.requests, os.listdir()) == (2, [], ["it"])
    assert ("no file" if (flag, kind) == ("--context", "folder") else kind) in run.said


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ([" \n"], "blank"),
        (["t", "--task-file", "x"], "both"),
        (["--task-file", "missing"], "missing"),
        (["--context", "missing"], "missing"),
        (["--file", ""], "--file"),
        (["--file", "STATE.md"], "another --file"),
        (["--file", Path(loop.__file__, "a.py")], "not a folder"),
        (["--test", " "], "--test"),
        (["--checker", "logci"], "logic"),
        (["--checker", "none"], "needs --test"),
        (["--checker", "none", "--checker", "logic", "--test", "exit 0"], "cannot go with"),
        (["--image", "a.png"], "needs a --test"),
        (["--write-tests", "--file", "a.js"], "Python"),
        (["--base-url", "localhost:11434"], "--base-url"),
        (["--base-url", "http://127.0.0.1:port"], "--base-url"),
        (["--max-rounds", "0"], "needs --max-requests"),
        (["--max-rounds", "-1"], "--max-rounds"),
        (["--max-rounds", "two"], "--max-rounds"),
        (["--max-requests", "0"], "--max-requests"),
        (["--max-seconds", "inf"], "--max-seconds"),
        (["--max-cost", "nan"], "--max-cost"),
        (["--timeout", "0"], "--timeout"),
        (["--min-score", "101"], "--min-score"),
        (["--max-tokens", "0"], "--max-tokens"),
        (["--effort", "lots"], "--effort"),
        (["--encoding", "klingon"], "--encoding"),
        (["--review"], "needs something to judge"),
        (["--review", "--file", "new/a.py"], "nothing to judge"),
    ],
)
def test_nonsense_is_refused_before_any_request(server, cli, words, named):
    run = cli(*words)
    assert (run.code, server.requests, os.listdir()) == (2, [], []) and named in run.said


def test_a_file_that_holds_the_key_is_refused_and_a_stand_in_key_is_just_a_word(cli, monkeypatch):
    write("a.py", f"KEY = {KEY!r}  # placeholder\n")
    monkeypatch.setenv("LOOP_API_KEY", KEY)
    assert "holds your API key" in cli("t", "--file", "a.py").said
    monkeypatch.setenv("LOOP_API_KEY", "placeholder")
    assert cli("t", "--file", "a.py").code == 0


def test_a_key_with_odd_characters_is_refused_and_not_shown(cli, monkeypatch):
    monkeypatch.setenv("LOOP_API_KEY", "sk-é secret")
    run = cli("t")
    assert run.code == 2 and "LOOP_API_KEY" in run.said and "secret" not in run.said
