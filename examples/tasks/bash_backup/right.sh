#!/bin/bash
[ -d "$1" ] || exit 1
mkdir -p "$2"
for file in "$1"/*.txt; do
  if [ -f "$file" ]; then
    cp "$file" "$2/$(basename "$file").bak"
  fi
done
