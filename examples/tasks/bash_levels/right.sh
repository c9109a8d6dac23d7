#!/bin/bash
awk '{ count[$2]++ } END { for (level in count) print level, count[level] }' "$1" | sort -k2,2nr
