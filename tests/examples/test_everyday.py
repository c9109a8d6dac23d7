"""Eleven kinds of program, each with one plain bug that a scripted Checker misses.

It approves, but writes a check that shows the bug. It rejects only once a request holds the
real result, so the loop must run the check and tell it what happened.
"""

import importlib.util
import shutil
from typing import NamedTuple

import pytest
from harness import block, read, text_of


class Case(NamedTuple):
    task: str
    name: str  # the file that the user should get
    right: str
    bug: tuple[str, str]  # what is replaced in the right draft, and by what
    check: str
    result: str  # only running the check on the wrong draft gives these words
    needs: str = ""


CASES = {
    "pandas": Case(
        "With pandas, write mean_by_city(path): the mean of temp for each city in a CSV.",
        "solution.py",
        "import pandas as pd\n\n\ndef mean_by_city(path):\n"
        "    return pd.read_csv(path).groupby('city')['temp'].mean().to_dict()\n",
        (".mean()", ".sum()"),
        block(
            "def test_mean(tmp_path):\n"
            "    (tmp_path / 'a.csv').write_text('city,temp\\nOslo,1000\\nOslo,234\\n')\n"
            "    assert mean_by_city(tmp_path / 'a.csv') == {'Oslo': 617}\n"
        ),
        "1234",
        "pandas",
    ),
    "flask": Case(
        "Write server.py, a Flask app where GET /square/<n> returns JSON with n squared.",
        "server.py",
        "from flask import Flask\n\napp = Flask(__name__)\n\n\n@app.get('/square/<int:n>')\n"
        "def square(n):\n    return {'square': n**2}\n\n\n"
        "if __name__ == '__main__':\n    app.run()\n",
        ("n**2", "n * 2"),
        block(
            "from server import app\n\n"
            "assert app.test_client().get('/square/617').json == {'square': 380689}\n"
        ),
        "1234",
        "flask",
    ),
    "asyncio": Case(
        "Write async def total(jobs), which awaits the jobs together and adds their results.",
        "solution.py",
        "import asyncio\n\n\nasync def total(jobs):\n    return sum(await asyncio.gather(*jobs))\n",
        ("await ", ""),
        block(
            "import asyncio\n\n\nasync def test_total():\n"
            "    assert await total([asyncio.sleep(0, 1), asyncio.sleep(0, 2)]) == 3\n"
        ),
        "TypeError",
    ),
    "arguments": Case(
        "Write repeat.py: `python repeat.py WORD --times N` prints the word N times on one line.",
        "repeat.py",
        "import argparse\n\nparser = argparse.ArgumentParser()\nparser.add_argument('word')\n"
        "parser.add_argument('--times', type=int, default=1)\nargs = parser.parse_args()\n"
        "print(args.word * args.times)\n",
        ("type=int, ", ""),
        block('test "$(python repeat.py ho --times 3)" = hohoho\n', "bash"),
        "TypeError",
    ),
    "input": Case(
        "A script that asks for two whole numbers and prints their sum.",
        "solution.py",
        "a = int(input('First: '))\nb = int(input('Second: '))\nprint(a + b)\n",
        ("a + b", "f'{a}{b}'"),
        block("printf '12\\n34\\n' | python solution.py | tee out\ngrep -q 46 out\n", "sh"),
        "1234",
    ),
    "renamer": Case(
        "Write to_md.py, which renames each .txt file in the current folder to .md.",
        "to_md.py",
        "from pathlib import Path\n\nfor path in Path().glob('*.txt'):\n"
        "    path.rename(path.stem + '.md')\n",
        ("path.stem", "path.name"),
        block("touch plan.txt\npython to_md.py\nls plan.*\ntest -f plan.md\n", "sh"),
        "plan.txt.md",
    ),
    "regex": Case(
        "Write quoted(text), using a regex, to list what stands between double quotes.",
        "solution.py",
        "import re\n\n\ndef quoted(text):\n    return re.findall(r'\"(.*?)\"', text)\n",
        (".*?", ".*"),
        block("""text = '"a" %s "b"' % 'or'\nassert quoted(text) == ['a', 'b']\n"""),
        'a" or "b',
    ),
    "dataclass": Case(
        "Write a dataclass Account with a balance, and withdraw(n), which refuses an overdraft "
        "with ValueError.",
        "solution.py",
        "from dataclasses import dataclass\n\n\n@dataclass\nclass Account:\n    balance: int\n\n"
        "    def withdraw(self, n):\n        if n > self.balance:\n"
        "            raise ValueError('overdraft')\n        self.balance -= n\n",
        ("-= n", "+= n"),
        block("account = Account(1000)\naccount.withdraw(234)\nassert account.balance == 766\n"),
        "1234",
    ),
    "javascript": Case(
        "Write sum.js, a Node script that prints the sum of its arguments.",
        "sum.js",
        "console.log(process.argv.slice(2).map(Number).reduce((a, b) => a + b, 0));\n",
        (".map(Number)", ""),
        block("node sum.js 12 34 | tee out\ngrep -x 46 out\n", "sh"),
        "01234",
        "node",
    ),
    "bash": Case(
        "Write lines.sh, a bash script that prints how many lines the file it is given has.",
        "lines.sh",
        '#!/bin/bash\ngrep -c "" "$1"\n',
        ('"$1"', "$1"),
        block("seq 3 > 'my notes'\nbash lines.sh 'my notes' | grep -x 3\n", "sh"),
        "notes: No such file",
        "bash",
    ),
    "sql": Case(
        "Write an SQLite query for the number of different customers in orders(customer).",
        "solution.sql",
        "SELECT COUNT(DISTINCT customer) FROM orders;\n",
        ("DISTINCT ", ""),
        block(
            "import sqlite3\n\ndb = sqlite3.connect(':memory:')\n"
            "db.execute('CREATE TABLE orders (customer)')\n"
            "db.executemany('INSERT INTO orders VALUES (?)', [('al',), ('bo',)] * 617)\n"
            "assert db.execute(open('solution.sql').read()).fetchall() == [(2,)]\n"
        ),
        "1234",
    ),
}
LANGUAGES = {"py": "python", "js": "javascript", "sh": "bash", "sql": "sql"}


MODULES = ("pandas", "flask")


@pytest.mark.parametrize(
    "kind", [pytest.param(kind, marks=[pytest.mark.extras] * (kind in MODULES)) for kind in CASES]
)
def test_the_wrong_draft_is_caught_and_the_right_one_approved(server, cli, kind):
    case = CASES[kind]
    look_for = importlib.util.find_spec if kind in MODULES else shutil.which
    if case.needs and not look_for(case.needs):
        pytest.skip(f"needs {case.needs}")
    wrong, language = case.right.replace(*case.bug), LANGUAGES[case.name.partition(".")[2]]
    assert case.result not in case.task + wrong + case.check
    drafts = [block(wrong, language), block(case.right, language)]

    def model(request):
        if request["model"] == "maker":
            return drafts.pop(0)
        if case.result in text_of(request):
            return "REJECTED\nThat result is wrong."
        return f"APPROVED\n{case.check}"

    server.script = model
    run = cli(case.task, "--model", "maker", "--checker-model", "checker", "--max-rounds", 2)
    rounds = [(this["result"], this["stopped_by"]) for this in run.state["rounds"]]
    assert rounds == [("REJECTED", "review"), ("APPROVED", "")], run.said
    assert read(case.name) == case.right
    assert "1 passed, 0 failed, 0 not run" in run.said
    assert len(server.requests) == 5
