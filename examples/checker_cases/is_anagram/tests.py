from solution import is_anagram


def test_is_anagram():
    assert is_anagram("Listen", "Silent") and not is_anagram("cat", "cut")
    assert not is_anagram("aab", "abb")
