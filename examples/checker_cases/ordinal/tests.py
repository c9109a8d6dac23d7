from solution import ordinal


def test_ordinal():
    assert [ordinal(n) for n in (1, 2, 3, 4, 12, 21)] == [
        "1st",
        "2nd",
        "3rd",
        "4th",
        "12th",
        "21st",
    ]
    assert ordinal(111) == "111th"
