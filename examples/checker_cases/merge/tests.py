from solution import merge


def test_merge():
    assert merge([(5, 6), (1, 2), (2, 3)]) == [(1, 3), (5, 6)]
    assert merge([(1, 10), (2, 3)]) == [(1, 10)]
