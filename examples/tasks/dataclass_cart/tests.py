import dataclasses

import pytest
from solution import Cart


def test_add_and_remove():
    cart = Cart()
    cart.add("pen", 0.1, 2)
    cart.add("pen", 0.1)
    cart.add("pad", 4)
    assert cart.total() == 4.3
    assert Cart().total() == 0
    cart.remove("ink")
    cart.remove("pen")
    assert cart.total() == 4


def test_no_quantity():
    with pytest.raises(ValueError):
        Cart().add("pen", 1, 0)


def test_it_is_a_dataclass():
    assert dataclasses.is_dataclass(Cart)
