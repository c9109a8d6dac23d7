import dataclasses

import pytest
from solution import Version


def test_parse_and_sort():
    assert Version.parse("3.4") == Version(3, 4, 0)
    versions = sorted(Version.parse(text) for text in ["1.10.0", "2.1", "1.9.5", "1.9.12"])
    assert [str(version) for version in versions] == ["1.9.5", "1.9.12", "1.10.0", "2.1.0"]


def test_comparisons():
    assert Version(1, 2, 3) <= Version(1, 2, 3) < Version(1, 3, 0)
    assert Version(2, 0, 0) >= Version(1, 9, 9)


def test_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        Version(1, 2, 3).major = 2
