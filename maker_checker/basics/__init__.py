"""Small things that every other part uses: text, paths, keys, errors and the terminal."""
