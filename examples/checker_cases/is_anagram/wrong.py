def is_anagram(a: str, b: str) -> bool:
    return len(a) == len(b) and set(a.lower()) == set(b.lower())
