import sqlite3
from pathlib import Path

STAFF = """
CREATE TABLE staff (name TEXT, dept TEXT, salary INTEGER);
INSERT INTO staff VALUES
    ('Ed', 'shop', 30), ('Di', 'lab', 50), ('Cy', 'lab', 30), ('Bo', 'lab', 50), ('Al', 'shop', 20);
"""


def test_best_paid():
    database = sqlite3.connect(":memory:")
    database.executescript(STAFF)
    rows = database.execute(Path("solution.sql").read_text("utf-8")).fetchall()
    assert rows == [("lab", "Bo", 50), ("lab", "Di", 50), ("shop", "Ed", 30)]
