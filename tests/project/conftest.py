import shutil
import subprocess

import pytest


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """An empty one, with none of this machine's settings."""
    if not shutil.which("git"):
        pytest.skip("needs git")
    (tmp_path / "config").write_text("[user]\nname = a\nemail = a@example.org\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.delenv("PRE_COMMIT_TO_REF", raising=False)
    subprocess.run(["git", "init", "-qb", "main", tmp_path / "project"], check=True)
    monkeypatch.chdir(tmp_path / "project")
