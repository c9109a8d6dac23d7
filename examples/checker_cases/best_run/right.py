def best_run(numbers: list[int]) -> int:
    best, current = numbers[0], 0
    for number in numbers:
        current = max(number, current + number)
        best = max(best, current)
    return best
