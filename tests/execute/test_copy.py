"""What the copy holds, and that nothing which a command leaves in it reaches the user's files."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from running import git, lay_out, needs, posix, python, runner_for

from maker_checker.execute import contents
from maker_checker.project.changes import Change
from maker_checker.project.trees import check_out

LIST = """import os
for folder, _, names in os.walk('.'):
    print(*(os.path.join(folder, name)[2:].replace(os.sep, '/') for name in names))"""


def held(*named, **options):
    with runner_for(*named, **options) as runner:
        return {name for name in python(runner, LIST).output.split() if name[:5] != ".git/"}


def test_with_neither_git_nor_tests_it_holds_what_was_named_and_the_source_near_it():
    near = "a.py helper.js given.csv pkg/__init__.py pkg/sub/__init__.py pkg/sub/b.py lib/c.py"
    lay_out(f"{near} taxes.csv .env notes/diary.txt old/project/d.py .hidden/e.py")
    assert held("a.py", "given.csv") == {*near.split(), ".env"}
    assert "taxes.csv" in held("a.py", mentioned=["taxes.csv"])


@needs("git")
def test_a_home_is_no_project_even_with_git_and_tests(monkeypatch):
    lay_out("a.py data.csv tests/test_a.py .bash_history .ssh/id_rsa Documents/b.py")
    git("init", "-q")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, os.getcwd())
    assert held("a.py") == {"a.py", "tests/test_a.py", ".gitconfig"}
    assert held("a.py", has_tests=True) == held("a.py")


@needs("git")
def test_a_repository_is_copied_with_what_git_ignores_and_without_secrets():
    kept = "a.py .gitignore pkg/_version.py data/x.csv secrets.py .env.example given.pem"
    lay_out(f"{kept} .env deploy/prod.env .streamlit/secrets.toml .loop/run/a.py __pycache__/a.pyc")
    lay_out({".gitignore": "_version.py\n"})
    git("init", "-q")
    assert held("a.py", "given.pem") == {*kept.split(), ".env", "deploy/prod.env"}


def test_it_is_brought_up_to_date_byte_for_byte_and_the_users_files_are_never_written():
    data = "naïve;ü\r\n".encode("cp1252")
    lay_out({"a.py": "N = 0", "data.csv": data, "gone.txt": "", "spoilt.txt": "whole"})
    look = "import a, os; print(a.N, open('data.csv', 'rb').read(), open('spoilt.txt').read())\n"
    look += (
        "print(*sorted(os.listdir())); open('made', 'w'); open('spoilt.txt', 'w').write('wrong')"
    )
    with runner_for("a.py", has_tests=True) as runner:
        first = python(runner, look, {"a.py": "N = 1"})
        assert first.output == f"1 {data} whole\na.py data.csv gone.txt spoilt.txt"
        assert runner.changed() == {"made": False, "spoilt.txt": True}
        lay_out({"data.csv": data.upper()})
        os.remove("gone.txt")
        second = python(runner, look, {"a.py": "N = 2"})
        assert second.output == f"2 {data.upper()} whole\na.py data.csv spoilt.txt"
    assert sorted(os.listdir()) == ["a.py", "data.csv", "spoilt.txt"]
    assert Path("a.py").read_text() == "N = 0" and not os.listdir(os.environ["TMPDIR"])


@needs("git")
def test_paths_above_and_outside_the_folder_lead_where_they_should_and_are_told_as_known():
    lay_out("repo/up.txt repo/sub/a.py other/b.py other/near.py other/private.txt")
    git("init", "-q", "repo")
    outside = os.path.abspath("other/b.py")
    os.chdir("repo/sub")
    draft = {
        "a.py": "1 / 0",
        outside: "import near, os\nprint(sorted(os.listdir(near.__file__[:-8])))",
    }
    with runner_for("a.py", outside) as runner:
        listed = runner.run([runner.python, runner.inside(outside)], draft, 60)
        assert listed.output == "['b.py', 'near.py']"
        said = python(runner, "import os; print(open('../up.txt').read(), os.getcwd())", draft)
        assert said.output.split() == ["#", "repo/up.txt", os.getcwd()]
        crash = runner.run(f'python "{os.path.abspath("a.py")}"', draft, 60)
        assert 'File "a.py", line 1' in crash.output and "ZeroDivisionError" in crash.output


@posix
def test_what_is_large_is_shared_and_not_copied_unless_it_hides_a_secret(monkeypatch):
    lay_out("a.py many/1 many/2 many/3 mixed/1 mixed/2 mixed/.env")
    lay_out({"big.bin": bytes(2000)})
    monkeypatch.setattr(contents, "LARGE", 20)
    with runner_for("a.py", has_tests=True) as runner:
        said = runner.run(
            "find . -type l | sort; cat many/3; wc -c < big.bin; ls mixed", {}, 60, consented=True
        )
    assert said.output.split() == ["./big.bin", "./many", "#", "many/3", "2000", "1", "2"]


@posix
@pytest.mark.parametrize("no_sandbox", [False, True])
def test_links_that_a_command_plants_are_never_followed(no_sandbox):
    lay_out("outside/b.py outside/secret project/a.py project/pkg/b.py project/c.py", "project")
    outside = Path("../outside").resolve()
    plant = f"""rm -r a.py pkg; mkfifo pipe; mkdir -p shut/in; chmod 0 shut/in shut
        ln -s {outside} pkg; ln -s {outside} more
        for name in a.py shot.png $LOOP_SCRATCH/report; do ln -s {outside}/secret $name; done"""
    draft = {"a.py": "A", "pkg/b.py": "B"}
    with runner_for(*draft, has_tests=True, no_sandbox=no_sandbox) as runner:
        planted = runner.run(plant, draft, 60)
        assert planted.passed and not planted.report
        assert not any(runner.read(name, 99) for name in ("shot.png", "pkg/secret", "pipe"))
        assert runner.run("cat a.py pkg/b.py; echo; ls", draft, 60).output == "AB\na.py\nc.py\npkg"
        runner.run(plant, draft, 60)
    assert {path.read_text() for path in outside.iterdir()} == {
        "# outside/b.py\n",
        "# outside/secret\n",
    }


@posix
def test_the_users_links_lead_into_the_copy_and_never_to_a_secret():
    lay_out("real.py .env node_modules/dep/index.js node_modules/dep/other.js")
    os.symlink(os.path.abspath("real.py"), "alias.py")
    os.symlink(".env", "settings.txt")
    with runner_for("alias.py", has_tests=True) as runner:
        said = runner.run("cat real.py alias.py; test ! -s settings.txt", {"alias.py": "new "}, 60)
        assert said[:2] == (True, "new new")
        inside_shared = {"node_modules/dep/index.js": "draft"}
        assert runner.run("cat node_modules/dep/index.js", inside_shared, 60).output == "draft"
    assert Path("node_modules/dep/index.js").read_text().startswith("#")


@posix
@needs("node")
def test_node_finds_its_packages_and_a_workspace_is_the_copys():
    lay_out({"node_modules/dep/index.js": "exports.n = 1", "mine/index.js": "exports.n = 0"})
    os.mkdir("node_modules/@us")
    os.symlink("../../mine", "node_modules/@us/mine")
    draft = {"mine/index.js": "exports.n = require('dep').n + 1"}
    with runner_for(*draft) as runner:
        assert runner.run("node -p \"require('@us/mine').n\"", draft, 60).output == "2"


FINDER = """import importlib.util, sys
MAPPING = {'pkg': %r}
class Finder:
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + '/__init__.py')
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("kind", ["path", "finder"])
def test_an_editable_install_in_a_venv_without_pytest_leads_into_the_copy(kind):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
    site = next(Path(".venv").rglob("site-packages"))
    lay_out({"src/pkg/__init__.py": "", "src/pkg/util.py": "N = 1", "src/pkg/a.py": "N = 0"})
    lay_out({site / "only_here.py": "", site / "pkg.pth": os.path.abspath("src")})
    if kind == "finder":
        finder = FINDER % os.path.abspath("src/pkg")
        lay_out({site / "__editable___pkg.py": finder, site / "pkg.pth": "import __editable___pkg"})
    draft = {"src/pkg/a.py": "from . import util\nN = util.N + 1"}
    draft["test_a.py"] = "import only_here, pkg.a\ndef test(): assert pkg.a.N == 2"
    with runner_for(*draft) as runner:
        assert Path(runner.python).is_relative_to(Path(".venv").absolute())
        command = "python -m pytest -q" if kind == "path" or os.name == "nt" else "pytest -q"
        assert "1 passed" in runner.run(command, draft, 60).output
        assert "No module named 'psutil'" in python(runner, "import psutil").output  # it is ours


def test_an_active_environment_comes_first_but_not_one_made_for_the_loop(monkeypatch):
    made = "pre-commit/repo1/py_env-python3"
    scripts = "Scripts/python.exe" if os.name == "nt" else "bin/python"
    assert runner_for().python == sys.executable
    homes = [".venv", "active", made]
    lay_out(" ".join(f"{home}/{name}" for home in homes for name in (scripts, "pyvenv.cfg")))
    own, active, private = (Path(home, scripts).absolute() for home in homes)
    monkeypatch.setenv("VIRTUAL_ENV", str(active.parents[1]))
    assert runner_for().python == str(active)
    monkeypatch.setenv("VIRTUAL_ENV", str(private.parents[1]))
    assert runner_for().python == str(own)


@needs("git")
def test_tests_may_ask_git_and_cannot_touch_the_users_index(monkeypatch):
    lay_out("a.py")
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "One"], ["tag", "v1"]):
        git(*words)
    git("remote", "add", "origin", "https://me:hunter2@example.com/x")
    monkeypatch.setenv("GIT_INDEX_FILE", os.path.abspath(".git/index"))
    monkeypatch.setenv("GIT_DIR", os.path.abspath(".git"))
    index = Path(".git/index").read_bytes()
    command = "git describe --tags && git add new.py && git status --short && git config --list"
    with runner_for(has_tests=True) as runner:
        said = runner.run(command, {"new.py": ""}, 60, consented=True)
    assert said.output.startswith("v1\nA  new.py\n") and "remote.origin" not in said.output
    assert Path(".git/index").read_bytes() == index


@needs("git")
def test_git_does_not_hand_over_a_secret_that_was_committed():
    lay_out({"a.py": "", ".env": "PASSWORD=hunter2"})
    for words in (["init", "-q"], ["add", "-f", "."], ["commit", "-qm", "One"]):
        git(*words)
    with runner_for(has_tests=True) as runner:
        assert not runner.run("git show HEAD:.env", {}, 60).passed
        assert runner.run("git describe --always", {}, 60).passed


@needs("git")
def test_a_change_is_tried_as_it_is_staged_with_what_git_ignores():
    lay_out({"sub/a.py": "A = 1\n", "b.txt": "staged", ".gitignore": "made/\n", "made/v.txt": "v"})
    git("init", "-q")
    git("add", ".")
    lay_out({"b.txt": "unstaged", "sub/forgotten.txt": ""}, "sub")
    look = "print(open('../b.txt').read(), open('../made/v.txt').read()); open('forgotten.txt')"
    change = Change(True, "", "")
    with runner_for(has_tests=True, fill=partial(check_out, change.top, change.tree)) as runner:
        said = python(runner, look)
    assert said.passed is False and said.output.startswith("staged v\n")


@posix
def test_unconfined_code_that_runs_unasked_gets_no_link_to_the_users_data(monkeypatch):
    lay_out("outside/mine project/a.py project/data/1 project/data/2 project/id_rsa", "project")
    os.symlink("../outside", "elsewhere")
    monkeypatch.setattr(contents, "LARGE", 20)
    with runner_for("a.py", has_tests=True, no_sandbox=True) as runner:
        assert runner.run("rm -f data/* elsewhere/*; ls", {}, 60).output == "a.py"
        assert runner.run("ls data/1 elsewhere/mine id_rsa", {}, 60, consented=True).passed
