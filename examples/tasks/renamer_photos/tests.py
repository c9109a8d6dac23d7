from solution import number_photos


def test_photos(tmp_path):
    for name in ("c.jpg", "a.jpg", "ab.txt", "b.JPG"):
        (tmp_path / name).write_text(name)
    assert number_photos(str(tmp_path), "rome") == 3
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "rome_001.jpg": "a.jpg",
        "rome_002.jpg": "b.JPG",
        "rome_003.jpg": "c.jpg",
        "ab.txt": "ab.txt",
    }


def test_no_photos(tmp_path):
    assert number_photos(str(tmp_path), "rome") == 0
