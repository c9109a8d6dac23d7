from solution import find_colours


def test_colours():
    assert find_colours("a { color: #FFF; border: #00ff7f }") == ["#fff", "#00ff7f"]
    assert find_colours("color:#ABCDEF,#123,#123") == ["#abcdef", "#123", "#123"]


def test_what_is_no_colour():
    assert find_colours("#12 #1234 #12345 #1234567 #ggg #faces #address fff") == []
