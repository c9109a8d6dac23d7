from solution import last_n


def test_last_n():
    assert last_n([1, 2, 3], 2) == [2, 3]
    assert last_n([1], 5) == [1]
    assert last_n([1, 2], 0) == []
