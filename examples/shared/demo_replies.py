"""The scripted replies of demo.py. No model wrote them in answer to a request."""

from pathlib import Path


def block(language: str, text: str) -> str:
    return f"```{language}\n{text}```"


MEDIAN = """\
def median(numbers):
    ordered = sorted(numbers)
    middle = len(ordered) // 2
    return ordered[middle]
"""
MEDIAN_FIXED = MEDIAN.replace(
    "    return",
    "    if len(ordered) % 2 == 0:\n"
    "        return (ordered[middle - 1] + ordered[middle]) / 2\n"
    "    return",
)

NUMERALS = (Path(__file__).parent.parent / "inputs" / "roman" / "numerals.py").read_text("utf-8")
NUMERALS_HALF_FIXED = NUMERALS.replace(
    NUMERALS.partition("\n")[0],
    """VALUES = {
    "M": 1000, "CM": 900, "D": 500, "CD": 400, "C": 100, "XC": 90,
    "L": 50, "XL": 40, "X": 10, "IX": 9, "V": 5, "IV": 4, "I": 1,
}""",
).replace(
    '    numeral = ""\n',
    "    if not 1 <= number <= 3999:\n"
    '        raise ValueError(f"{number} has no Roman numeral")\n'
    '    numeral = ""\n',
)
NUMERALS_FIXED = NUMERALS_HALF_FIXED.replace(
    "    return sum(VALUES[letter] for letter in numeral)\n",
    "    values = [VALUES[letter] for letter in numeral]\n"
    "    return sum(-v if v < after else v for v, after in zip(values, values[1:] + [0]))\n",
)

SHIPPING = "def shipping_cost(order_total):\n    return 0 if order_total {} else 5\n"

SALES = """\
# Sales, January to March

| Region | Revenue |
|---|---|
| North | 40,400 |
| South | 31,500 |
| West | 46,100 |

Total revenue was {}. West was the best region.
"""

PAGE = """\
<!doctype html>
<html lang="en">
<title>Crumb</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
  body { margin: 0; font: 18px/1.5 Georgia, serif; background: #fff6e8; color: #4a2c12; }
  main { max-width: 600px; margin: auto; padding: 48px 24px; text-align: center; }
  button { font: inherit; padding: 12px 32px; border: 0; background: #8a4513; color: white; }
</style>
<main>
  <h1>Crumb</h1>
  <p>Bread from our oven, at your door by seven.</p>
  <button id="order" onclick="document.getElementById('thanks').hidden = false">Order</button>
  <p id="thanks" hidden>Thank you! See you in the morning.</p>
</main>
</html>
"""
PAGE_BROKEN = PAGE.replace("max-width", "width").replace("ById('thanks')", "ById('thank')")
PAGE_UNFINISHED = PAGE_BROKEN.replace("<title>Crumb</title>\n", "")

# For each demo, each agent's replies in order. When they run out, they start again.
SCRIPTS = {
    "median": {
        "Maker": [block("python", MEDIAN), block("python", MEDIAN_FIXED)],
        "Checker": [
            # It misses the fault, but its check does not. Shown the result, it thinks again.
            "APPROVED\n" + block("python", "assert median([1, 2, 3, 4]) == 2.5\n"),
            "REJECTED\n- major: median([1, 2, 3, 4]) returns 3, and should return 2.5.",
            "APPROVED\n" + block("python", "assert median([3, 1, 2]) == 2\nmedian([])\n"),
        ],
    },
    "roman": {
        "Maker": [block("python", NUMERALS_HALF_FIXED), block("python", NUMERALS_FIXED)],
        "Checker": ["APPROVED"],
    },
    "impossible": {
        "Maker": [block("python", SHIPPING.format(rule)) for rule in (">= 50", "> 49", "> 50")],
    },
    "sales-report": {
        "Maker": [block("markdown", SALES.format(total)) for total in ("128,000", "118,000")],
        "facts": [
            '{"decision": "FAIL", "score": 40, "issues": [{"severity": "critical", '
            '"description": "The total says 128,000, but the rows add up to 118,000."}]}',
            "APPROVED\nScore: 98/100",
        ],
        "format": ["APPROVED\nScore: 90/100"],
    },
    "landing-page": {
        "Maker": [block("html", page) for page in (PAGE_UNFINISHED, PAGE_BROKEN, PAGE)],
        "Checker": ["APPROVED"],
    },
}
