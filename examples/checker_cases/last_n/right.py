def last_n(items: list[int], n: int) -> list[int]:
    return items[max(len(items) - n, 0) :]
