def is_newer(a: str, b: str) -> bool:
    return a.split(".") > b.split(".")
