import pytest
from solution import seconds


def test_durations():
    texts = ["1h30m", "45s", "2h5s", "10m", "1h1m1s", "0s"]
    assert [seconds(text) for text in texts] == [5400, 45, 7205, 600, 3661, 0]


@pytest.mark.parametrize("text", ["", "soon", "30m1h", "5", "1hx", "h"])
def test_anything_else(text):
    with pytest.raises(ValueError):
        seconds(text)
