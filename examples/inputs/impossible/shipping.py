def shipping_cost(order_total: int) -> int:
    return 5
