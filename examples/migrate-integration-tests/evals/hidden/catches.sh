#!/bin/sh
# Usage: catches.sh FILE OLD NEW
# Succeeds if the tests pass as they are, and fail once a bug is planted by putting NEW in place of OLD.
set -eu
copy=$(mktemp -d)
cp -R . "$copy"
cd "$copy"

node --test >/dev/null || { echo "the tests fail before any bug is planted"; exit 1; }
grep -q "$2" "$1" || { echo "$1 no longer holds: $2"; exit 1; }
sed -i "s/$2/$3/" "$1"
if node --test >/dev/null; then
  echo "the tests still pass with '$3' in place of '$2'"
  exit 1
fi
echo "the tests catch the bug"
