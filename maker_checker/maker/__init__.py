"""What the Maker is told, and how its files and edits are read."""
