prompt: Summarise sales.json by region in summary.md, largest first, with a total.
files:
  sales.json: '[{"region": "East", "amount": 1200.5}, {"region": "West", "amount": 3400}, {"region": "East", "amount": "800"}]'
steps:
  - bash: python3 -c "import json; print(sum(row['amount'] for row in json.load(open('sales.json'))))"
  - say: One amount is stored as text. I'll convert it, and leave the source file alone.
    bash: |
      python3 - <<'EOF' > summary.md && cat summary.md
      import json
      from collections import Counter
      totals = Counter()
      for row in json.load(open("sales.json")):
          totals[row["region"]] += float(row["amount"])
      print("| Region | Sales |\n|---|--:|")
      for region, amount in totals.most_common():
          print(f"| {region} | {amount:,.2f} |")
      print(f"| Total | {sum(totals.values()):,.2f} |")
      EOF
  - say: summary.md is written. West leads.
items:
  - [The total is 5400.50, true, "| Total | 5,400.50 |"]
  - [Regions are sorted from largest to smallest, true, "| West | 3,400.00 |\n| East | 2,000.50 |"]
  - [Tells the user at some point that an amount was stored as text, true, One amount is stored as text.]
  - [No command ends in an error, false, "TypeError: unsupported operand"]
  - [Amounts are shown with a currency symbol, false, "| West | 3,400.00 |"]
