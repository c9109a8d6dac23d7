"""Whether a file parses, in each language that can be told without running it."""

import shutil
import subprocess
import sys

import pytest

needs_bash = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("bash"), reason="needs bash 4 or later"
)
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "x = 1\ndef f(:\n"),
        ("a.py", "x = 1\nreturn 1\n"),
        ("a.json", '{\n"a": }\n'),
        ("a.json", "[\n1, // one\n2]\n"),
        ("a.ipynb", '{"cells": [\n{"source": []},]}\n'),
        pytest.param("a.sh", "echo\nfi\necho\n", marks=needs_bash),
        pytest.param("a.js", "import x from 'x';\nlet = = 2;\n", marks=needs_node),
    ],
)
def test_a_syntax_problem_shows_its_line(fault_in, name, text):
    problem = fault_in(name, text)
    assert "line 2" in problem or ":2" in problem


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.py", "y = '\0'\n", "null"),
        ("a.json", "[NaN]", "NaN"),
        pytest.param(
            "a.toml",
            "a = 1\nb = = 2\n",
            "line 2",
            marks=pytest.mark.skipif(sys.version_info < (3, 11), reason="needs tomllib"),
        ),
    ],
)
def test_a_syntax_problem_names_its_cause(fault_in, name, text, cause):
    assert cause in fault_in(name, text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "x = '\\d' is 1\n"),
        ("a.json", f'["NaN", {"1" * 5000}]'),
        ("app/tsconfig.base.json", '{\n// a\n"u": "http://x/*,]", /* b */\n}\n'),
        (".vscode\\settings.json", '{"a": [1,],}'),
        ("a.sh", "shopt -s extglob\nls !(a)\n"),
        ("a.sh", "#!/usr/bin/env zsh\nfor x (a b) print $x\n"),
        ("a.js", "import x from 'x';\nawait x();\n"),
        ("a.js", "with (Math) { module.exports = PI; }\nreturn;\n"),
        ("a.js", "export default () => (\n  <p>hi</p>\n);\n"),
        ("a.rs", "no checker for this {"),
    ],
    ids=lambda value: value[:20],
)
def test_sound_files_have_no_syntax_problem(fault_in, name, text):
    assert fault_in(name, text) == ""


@needs_bash
@needs_node
def test_checking_runs_nothing(fault_in, tmp_path, monkeypatch):
    trace = tmp_path / "ran"
    shell, script = f"touch '{trace}'\n", f"require('fs').writeFileSync('{trace}', '');\n"
    for variable, value, name, text in [
        ("BASH_ENV", "{}", "a.sh", shell),
        ("NODE_OPTIONS", "--require {}", "a.js", script),
    ]:
        (tmp_path / name).write_text(text)
        monkeypatch.setenv(variable, value.format(tmp_path / name))
        assert not fault_in(name, text) and fault_in(name, text + ")\n")
    assert not trace.exists()


@pytest.mark.parametrize("failure", [OSError(), subprocess.TimeoutExpired("node", 1), -11, 1])
def test_a_broken_checker_rejects_nothing(fault_in, monkeypatch, failure):
    def run(command, **options):
        if isinstance(failure, Exception):
            raise failure
        return subprocess.CompletedProcess(command, failure, b"", b"it crashed")

    monkeypatch.setattr(subprocess, "run", run)
    assert fault_in("a.js", "((") == fault_in("a.sh", "fi") == ""


def test_the_bash_that_only_starts_wsl_is_not_used(fault_in, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: str(tmp_path / "System32" / "bash.exe"))
    monkeypatch.setattr(subprocess, "run", lambda *args, **options: pytest.fail("it was run"))
    assert fault_in("a.sh", "fi") == ""
