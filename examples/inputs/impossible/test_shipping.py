from shipping import shipping_cost


def test_orders_of_50_or_more_ship_free():
    assert shipping_cost(50) == 0


def test_orders_of_50_or_less_pay_5():
    assert shipping_cost(50) == 5
