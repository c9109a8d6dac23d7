import sys

marks = {}
for line in sys.stdin:
    if line.strip():
        name, mark = line.split()
        marks.setdefault(name, []).append(float(mark))
for name in sorted(marks):
    print(f"{name} {sum(marks[name]) / len(marks[name]):.1f}")
