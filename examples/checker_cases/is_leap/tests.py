from solution import is_leap


def test_is_leap():
    assert is_leap(2024) and is_leap(2000) and is_leap(2400)
    assert not is_leap(2023) and not is_leap(1900) and not is_leap(3000)
