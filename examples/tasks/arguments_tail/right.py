import argparse

parser = argparse.ArgumentParser()
parser.add_argument("file")
parser.add_argument("-n", type=int, default=3)
args = parser.parse_args()
with open(args.file) as file:
    lines = file.readlines()
print("".join(lines[max(0, len(lines) - args.n) :]), end="")
