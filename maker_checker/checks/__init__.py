"""The Maker, the rungs of the ladder and the stop rules, each round loop.py's own."""
