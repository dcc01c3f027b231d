#!/bin/sh
# Written by heldout. Git swaps only a table's .dvc file, so fetch the table that goes with it from DVC's cache.
git diff --quiet "$1" "$2" -- 'data/input/*.dvc' 2>/dev/null && exit 0
DVC_NO_ANALYTICS=1 {{ python }} -m dvc checkout --quiet --recursive data/input </dev/null ||
  echo "heldout: data/input/ is not this commit's. Run dvc checkout or dvc pull." >&2
