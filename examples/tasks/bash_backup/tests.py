import subprocess


def backup(source, target):
    return subprocess.run(["bash", "solution.sh", str(source), str(target)]).returncode


def test_copies(tmp_path):
    source, target = tmp_path / "my files", tmp_path / "safe place"
    (source / "sub").mkdir(parents=True)
    for name in ("a.txt", "b c.txt", "d.csv", "sub/e.txt"):
        (source / name).write_text(name)
    assert backup(source, target) == 0
    copies = {path.name: path.read_text() for path in target.iterdir()}
    assert copies == {"a.txt.bak": "a.txt", "b c.txt.bak": "b c.txt"}
    assert (source / "a.txt").exists()


def test_no_source(tmp_path):
    assert backup(tmp_path / "missing", tmp_path / "safe") == 1
