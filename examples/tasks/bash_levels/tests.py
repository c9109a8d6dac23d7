import subprocess


def levels(path):
    return subprocess.check_output(["bash", "solution.sh", str(path)], text=True).strip()


def test_the_example():
    assert levels("app.log") == "INFO 3\nERROR 2\nWARN 1"


def test_counts_are_sorted_as_numbers(tmp_path):
    log = tmp_path / "other.log"
    log.write_text("10:00 DEBUG a\n" * 9 + "10:01 WARN b\n" * 11 + "10:02 INFO c\n" * 2)
    assert levels(log) == "WARN 11\nDEBUG 9\nINFO 2"
