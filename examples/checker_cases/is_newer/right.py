def is_newer(a: str, b: str) -> bool:
    return [int(part) for part in a.split(".")] > [int(part) for part in b.split(".")]
