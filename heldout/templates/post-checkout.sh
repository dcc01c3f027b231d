#!/bin/sh
# Written by heldout. Git swaps only a table's .dvc file, so fetch the table that goes with it from DVC's cache.
# Where that fails, as after an edit that was never added, note whose table it still is.
note={note}
git diff --quiet "$1" "$2" -- 'data/input/*.dvc' 2>/dev/null && exit 0
if [ -f "$note" ]; then
  git diff --quiet "$(cat "$note")" "$2" -- 'data/input/*.dvc' && rm "$note"
elif ! DVC_NO_ANALYTICS=1 {python} -m dvc checkout --quiet --recursive data/input </dev/null; then
  mkdir -p "$(dirname "$note")" && echo "$1" >"$note"
fi
[ ! -f "$note" ] || echo "heldout: data/input/ is not this commit's. Go back, or run dvc checkout or dvc pull." >&2
