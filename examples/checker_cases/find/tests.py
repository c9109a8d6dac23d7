from solution import find


def test_find():
    assert [find([1, 3, 5], n) for n in range(7)] == [-1, 0, -1, 1, -1, 2, -1]
    assert find([], 1) == -1
