from solution import is_prime


def test_is_prime():
    assert [n for n in range(-3, 26) if is_prime(n)] == [2, 3, 5, 7, 11, 13, 17, 19, 23]
