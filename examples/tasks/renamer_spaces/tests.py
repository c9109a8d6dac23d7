import subprocess
import sys


def tidy(folder):
    subprocess.run([sys.executable, "solution.py", str(folder)], check=True)
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def test_files_but_no_subfolders(tmp_path):
    (tmp_path / "Old Stuff").mkdir()
    for name in ("My Tax Form.PDF", "ok.txt", "Old Stuff/A B.txt"):
        (tmp_path / name).write_text(name)
    assert tidy(tmp_path) == ["Old Stuff", "Old Stuff/A B.txt", "my_tax_form.pdf", "ok.txt"]


def test_a_name_that_is_taken(tmp_path):
    for name in ("a b.txt", "a_b.txt"):
        (tmp_path / name).write_text(name)
    assert tidy(tmp_path) == ["a b.txt", "a_b.txt"]
    assert (tmp_path / "a_b.txt").read_text() == "a_b.txt"
