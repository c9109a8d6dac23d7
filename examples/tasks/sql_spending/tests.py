import sqlite3
from pathlib import Path

ROWS = """
INSERT INTO customers VALUES (1, 'Di'), (2, 'Bo'), (3, 'Cy'), (4, 'Al');
INSERT INTO orders VALUES
    (1, 2, 5, 'paid'), (2, 2, 5, 'paid'), (3, 2, 90, 'open'), (4, 3, 20, 'paid'), (5, 1, 7, 'open');
"""


def test_spending():
    database = sqlite3.connect(":memory:")
    database.executescript(Path("schema.sql").read_text() + ROWS)
    rows = database.execute(Path("solution.sql").read_text("utf-8")).fetchall()
    assert rows == [("Cy", 20), ("Bo", 10), ("Al", 0), ("Di", 0)]
