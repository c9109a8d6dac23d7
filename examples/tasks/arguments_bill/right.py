import argparse

parser = argparse.ArgumentParser()
parser.add_argument("total", type=float)
parser.add_argument("people", type=int)
parser.add_argument("--tip", type=float, default=0)
args = parser.parse_args()
if args.people < 1:
    parser.error("there must be at least 1 person")
print(f"Each pays {args.total * (1 + args.tip / 100) / args.people:.2f}")
