from solution import revenue


def test_the_example():
    assert revenue("sales.csv") == {"north": 35.0, "south": 12.0, "unknown": 4.5}


def test_another_file(tmp_path):
    path = tmp_path / "more.csv"
    path.write_text("region,product,units,price\neast,a,2,2.5\n,b,1,3\n,c,2,1\neast,a,4,0.25\n")
    assert revenue(str(path)) == {"east": 6.0, "unknown": 5.0}
