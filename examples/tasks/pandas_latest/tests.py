import pandas as pd
from solution import latest


def orders():
    rows = [
        ("bo", "02/03/2024", 1),
        ("al", "31/12/2023", 2),
        ("bo", "03/02/2024", 3),
        ("al", "01/01/2024", 4),
        ("cy", "15/06/2022", 5),
    ]
    return pd.DataFrame(rows, columns=["customer", "date", "amount"])


def test_most_recent_by_customer():
    found = latest(orders())
    assert list(found["customer"]) == ["al", "bo", "cy"]
    assert list(found["amount"]) == [4, 1, 5]


def test_the_frame_is_not_changed():
    df = orders()
    latest(df)
    assert df.equals(orders())
