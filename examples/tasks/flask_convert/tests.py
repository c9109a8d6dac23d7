import pytest
from solution import app


@pytest.mark.parametrize(("c", "f"), [("100", 212), ("0", 32), ("-40", -40), ("37.5", 99.5)])
def test_numbers(c, f):
    assert app.test_client().get(f"/convert?c={c}").json == {"f": pytest.approx(f)}


@pytest.mark.parametrize("query", ["", "?c=", "?c=warm"])
def test_no_number(query):
    assert app.test_client().get(f"/convert{query}").status_code == 400
