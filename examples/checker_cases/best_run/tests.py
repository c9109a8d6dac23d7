from solution import best_run


def test_best_run():
    assert best_run([2, -5, 3, -1, 4]) == 6
    assert best_run([-3, -1, -2]) == -1
