def last_n(items: list[int], n: int) -> list[int]:
    return items[-n:]
