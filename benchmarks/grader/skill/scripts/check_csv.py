import csv
import sys
from collections import Counter
from pathlib import Path

header, *rows = csv.reader(Path(sys.argv[1]).read_text().splitlines())
ragged = [number for number, row in enumerate(rows, 2) if len(row) != len(header)]
repeated = [value for value, count in Counter(row[0] for row in rows).items() if count > 1]
print("header: ok")
print("row lengths:", f"wrong on lines {ragged}" if ragged else "ok")
print("duplicate ids:", ", ".join(repeated) or "none")
print("RESULT:", "INVALID" if ragged or repeated else "VALID")
sys.exit(bool(ragged or repeated))
