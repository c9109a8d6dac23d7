from solution import is_newer


def test_is_newer():
    assert is_newer("2.0.0", "1.9.9") and not is_newer("1.0.0", "1.0.0")
    assert is_newer("1.10.0", "1.9.0")
