import json
import subprocess

SCRIPT = """
const { top } = require("./solution.js");
const numbers = [9, 100, -3, 25, 25];
const results = [top(numbers, 3), top(numbers, 0), top(numbers, 9), top([], 2), numbers];
console.log("\\n" + JSON.stringify(results));
"""


def test_top():
    printed = subprocess.check_output(["node", "-e", SCRIPT], text=True)
    three, none, more, empty, afterwards = json.loads(printed.splitlines()[-1])
    assert three == [100, 25, 25]
    assert more == [100, 25, 25, 9, -3]
    assert none == empty == []
    assert afterwards == [9, 100, -3, 25, 25]
