"""--context: what a file, a folder or a glob gives."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import loop

LIMIT = 10_000_000
posix = pytest.mark.skipif(os.name == "nt", reason="needs links and pipes")
pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
PICTURE = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    for name in ("HOME", "USERPROFILE", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path))


def make(*names, data=b"text\n"):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)


@pytest.fixture
def gather(server):
    """The context in the Maker's request, by name."""

    def sent(patterns, writable=(), **options):
        server.says(maker=["No."])
        loop.run_loop("t", 1, context=patterns, file=writable, **options)
        found = re.findall(r"(?m)^(.+) \(read-only\):\n```\n([^`]*)```", server.to("maker")[-1])
        return dict(found)

    return sent


@pytest.fixture
def names(gather):
    return lambda *patterns, **options: list(gather(patterns, **options))


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (".", "a.py src/b.py src/c.md src/deep/d.py"),
        ("./src/", "src/b.py src/c.md src/deep/d.py"),
        ("*.py", "a.py"),
        ("src/*", "src/b.py src/c.md"),
        ("src/*/", "src/deep/d.py"),
        ("**/*.py", "a.py src/b.py src/deep/d.py"),
        ("src/**", "src/b.py src/c.md src/deep/d.py"),
        ("s?c/**/[bd].py", "src/b.py src/deep/d.py"),
        ("../project/*.py", "../project/a.py"),
    ],
)
def test_folders_and_globs_give_sorted_names_with_or_without_git(names, pattern, expected):
    make("src/deep/d.py", "src/c.md", "src/b.py", "a.py")
    assert names(pattern) == expected.split()
    git("init", "-q")
    assert names(pattern) == expected.split()


def test_a_path_that_exists_is_not_a_glob(names):
    make("[id].js", "i.js", "app/[id]/page.js", "app/d/page.js")
    assert names("[id].js", "app/[id]/*.js") == ["[id].js", "app/[id]/page.js"]


def test_the_summary_says_what_was_taken_and_what_was_left(gather, capsys):
    make("a.py", ".env", ".git/config", "build/out.js", "STATE.md", "REPORT.md")
    make(".gitignore", data="build/\r\n".encode("utf-8-sig"))
    make("logo.png", data=PICTURE + bytes(LIMIT))
    make(".loop/run-001/STATE.md")
    make(".loop/.gitignore", data=b"*\n")
    make("wide.txt", data="café\r\n".encode("utf-16"))
    files, summary = gather(["."], []), capsys.readouterr().out
    assert files == {"a.py": "text\n", "REPORT.md": "text\n", "wide.txt": "café\n"}
    taken, left = summary.splitlines()[:2]
    assert "24 bytes" in taken and "a.py (5)" in taken
    for words in ("logo.png (binary)", "build (git-ignored)", ".env (hidden)", "STATE.md"):
        assert words in left and ".loop" not in left


def test_a_folder_that_is_only_named_like_the_loops_own_is_reported(gather, capsys):
    make("event.loop/a.py", "event.loop/id_rsa")
    assert list(gather(["."])) == ["event.loop/a.py"]
    assert "event.loop/id_rsa (a file of secrets)" in capsys.readouterr().out


def test_what_is_named_outright_is_taken_though_hidden_or_ignored(names):
    make(".hidden", ".github/ci.yml", "build/out.js")
    make(".gitignore", data=b"build/\n")
    assert names(".hidden", ".github", "build") == [".hidden", ".github/ci.yml", "build/out.js"]


@pytest.mark.parametrize("pattern", ["app", "app/*", "**/*"])
def test_a_file_of_secrets_is_left_out_unless_its_own_path_is_given(gather, names, pattern, capsys):
    make("app/prod.env", "app/server.key", "app/id_rsa", "app/secrets.py")
    files, summary = gather([pattern], []), capsys.readouterr().out
    assert list(files) == ["app/secrets.py"] and summary.count("(a file of secrets)") == 3
    assert names(pattern, "app/prod.env") == ["app/secrets.py", "app/prod.env"]


def test_repeats_and_writable_files_are_left_out(names):
    make("src/a.py", "src/b.py", "z.py")
    assert names("z.py", "src", "./z.py", "**/*.py", writable=["./src/../src/a.py"]) == [
        "z.py",
        "src/b.py",
    ]
    assert names("z.py", "z*", "new.py", writable=["z.py", "new.py"]) == []


RULES = (
    "# a comment\n*.log\n!keep.log\n/top.txt\ncache/\ndocs/*.tmp\n**/gen/**\na/**/z.txt\n"
    "\\#hash\nspace.txt  \n*.py[co]\nv[^0-9]\nout/\n!out/back.txt\n"
)
IGNORED = (
    "x.log sub/y.log top.txt cache/f sub/cache/f docs/a.tmp sub/gen/f a/z.txt a/b/c/z.txt "
    "#hash space.txt m.pyc va out/back.txt sub/local.txt sub/deep/local.txt"
)
KEPT = "a/cache a/gen docs/deep/a.tmp keep.log local.txt m.py sub/mine.log sub/top.txt v1"


@pytest.fixture
def tree():
    make(*IGNORED.split(), *KEPT.split())
    make(".gitignore", data=RULES.encode())
    make("sub/.gitignore", data=b"local.txt\n!mine.log\n")


def git(*words):
    subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@b", *words], check=True)


def test_ignore_rules_hold_outside_a_repository(names, tree):
    assert names(".") == names("**/*") == KEPT.split()
    assert names("sub") == ["sub/mine.log", "sub/top.txt"]


def test_without_git_a_folder_is_refused_only_if_something_may_be_ignored(names, monkeypatch):
    monkeypatch.setenv("PATH", "")
    make("src/a.py", "src/.env", "src/.cache/.gitignore")
    assert names("src") == ["src/a.py"]
    for rules in (".gitignore", "src/.gitignore"):
        make(rules)
        with pytest.raises(ValueError, match="Install git"):
            names("src")
        assert names("src/a.py") == ["src/a.py"]
        os.remove(rules)


def test_character_classes_case_and_worktrees_are_as_git_has_them(names, monkeypatch):
    git("init", "-q")
    git("config", "core.ignorecase", "true")
    git("commit", "-q", "--allow-empty", "-m", "start")
    git("worktree", "add", "-q", "../other")
    make(".git/info/exclude", data=b"private\n")
    monkeypatch.chdir("../other")
    make(".gitignore", data=b"key[[:digit:]].txt\nsecret.txt\nbuild/\n")
    make("a.py", "key1.txt", "SECRET.TXT", "private", "build/out.js")
    assert names(".") == ["a.py"] and names("build") == ["build/out.js"]


def test_names_are_from_the_folder_of_the_run(names):
    make("work/src/a.py", "work/src/b.log", "work/b.py", "work/c.py", "src/no.py")
    make("work/.gitignore", data=b"*.log\n")
    assert names("src", "b.py", ".", writable=["c.py"], folder="work") == ["src/a.py", "b.py"]


def test_git_agrees_from_a_folder_inside_the_repository(names, tree, monkeypatch):
    subprocess.run(["git", "init", "-q"], check=True)
    make("sub/private", "sub/global")
    make(".git/info/exclude", data=b"private\n")
    make("../.gitconfig", data=b"[core]\n\texcludesFile = ~/everywhere\n")
    make("../everywhere", data=b"global\n")
    listing = ["git", "ls-files", "--others", "--exclude-standard", "--exclude=.*", "-xSTATE.md"]
    for folder in (".", "sub"):
        monkeypatch.chdir(folder)
        assert names(".") == subprocess.check_output(listing, text=True).split()


@posix
def test_circles_pipes_and_links_to_secrets_are_left_out(names):
    make("src/a.py", "lib/b.py", ".env", "../outside.txt")
    os.mkfifo("src/pipe")
    links = {"up": "..", "here": ".", "self": "self", "gone": "nothing", "same.py": "a.py"}
    links |= {"lib": "../lib", "env": "../.env", "out": "../../outside.txt"}
    for name, target in links.items():
        Path("src", name).symlink_to(target)
    Path("lib/back").symlink_to("../src")
    assert names("src") == names("src/**/*") == ["src/a.py"]
    assert names("src", writable=["src/same.py"]) == []
    assert names("src/lib") == ["src/lib/b.py"]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("missing.py", "cannot be read"),
        ("*.rs", "no file"),
        ("nowhere/*.py", "no file"),
        ("empty", "no file"),
        ("**.rs", r"\*\*\.rs"),
        ("art", r"no file.*a.png \(binary\)"),
        ("art/a.png", "binary"),
    ],
)
def test_a_pattern_that_gives_nothing_is_refused(names, pattern, cause):
    make("a.py")
    make("art/a.png", data=PICTURE)
    os.mkdir("empty")
    with pytest.raises(ValueError, match=cause):
        names("a.py", pattern)


def test_the_limit_is_on_the_total_and_the_refusal_names_the_largest(names):
    make("a", "data/b", data=b"x" * (LIMIT // 3))
    make("z", data=b"x" * (LIMIT // 2))
    with pytest.raises(ValueError, match=r"limit of 10 MB in all.*largest: z \(5000000\), a"):
        names("a", "data", "z")


def test_text_in_a_legacy_encoding_is_not_passed_over_as_binary(gather):
    make("notes/a.txt", data="计算总和\n".encode("gbk"))
    make("notes/b.pdf", data=b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n")
    assert gather(["notes"], []) == {"notes/a.txt": "计算总和\n"}


def test_a_run_sends_no_ignored_file_and_refuses_thirty_large_ones(server, cli):
    make("notes.txt", data=b"PUBLIC\n")
    make("key1.txt", data=b"PRIVATE\n")
    make(".gitignore", data=b"key[[:digit:]].txt\n")
    assert cli("t", "--context", ".", "--no-run").code == 0
    assert all("PUBLIC" in str(each) and "PRIVATE" not in str(each) for each in server.requests)
    make(*(f"data/{number}.txt" for number in range(30)), data=b"a line of words\n" * 62_500)
    run = cli("t", "--context", "data")
    assert (run.code, len(server.requests)) == (2, 2) and "largest: data/0.txt" in run.said
