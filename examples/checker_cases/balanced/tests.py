from solution import balanced


def test_balanced():
    assert balanced("") and balanced("(a(b))()")
    assert not balanced("(") and not balanced(")(")
