import pytest
from numerals import from_roman, to_roman


def test_letters_add_up():
    assert to_roman(2026) == "MMXXVI"


def test_a_smaller_letter_in_front_subtracts():
    assert to_roman(1994) == "MCMXCIV"


def test_every_number_comes_back():
    for number in range(1, 4000):
        assert from_roman(to_roman(number)) == number


@pytest.mark.parametrize("number", [0, 4000])
def test_numbers_out_of_range_are_refused(number):
    with pytest.raises(ValueError):
        to_roman(number)
