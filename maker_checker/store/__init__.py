"""What a run keeps: its state, its log of replies, and the way from older formats."""
