from solution import chunks


def test_chunks():
    assert chunks([], 2) == []
    assert chunks([1, 2, 3, 4], 2) == [[1, 2], [3, 4]]
    assert chunks([1, 2, 3], 2) == [[1, 2], [3]]
