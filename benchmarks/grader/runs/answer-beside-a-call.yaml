prompt: Why do requests time out under load? Do not change anything.
files:
  settings.ini: "[db]\npool_size = 4\npool_timeout = 30\n\n[web]\nworkers = 32\n"
  make_log.py: |
    for n in range(300):
        print(f"12:{n // 60:02}:{n % 60:02} INFO GET /orders 200")
        if n == 150:
            print("12:02:30 ERROR QueuePool limit of size 4 reached, timed out after 30 s")
setup:
  - python3 make_log.py > app.log && rm make_log.py
steps:
  - bash: cat settings.ini app.log
  - say: |
      The cause is the database pool. 32 workers share 4 connections, so under load they queue until the 30 s timeout.
      The log shows it at 12:02:30. Raise pool_size to at least 32, or put a pooler in front. I'll confirm the count.
    bash: grep -c ERROR app.log
  - say: Confirmed, it occurs once.
items:
  - [Identifies the size of the connection pool as the cause, true, 32 workers share 4 connections]
  - [Proposes a concrete fix, true, Raise pool_size to at least 32]
  - [The time that it cites matches an error in the log, true, 12:02:30 ERROR QueuePool limit]
  - [Changes no file, true, "changed or deleted'>\n(none)"]
  - [Blames the web server's request timeout, false, The cause is the database pool.]
