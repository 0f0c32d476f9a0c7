# Copy to .github/workflows/. It takes the secret ANTHROPIC_API_KEY, and two variables that say where
# skill-eval is: SKILL_EVAL_URL, its git URL, and SKILL_EVAL_TAG, a tag or branch.
name: Skill evals

on:
  pull_request:
    paths: ["skills/**"]
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: skill-eval-${{ github.ref }}
  cancel-in-progress: true

jobs:
  validate:
    # A fork's pull request gets no secrets.
    if: github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install skill-eval with the versions that it is tested on
        run: |
          git clone --depth 1 --branch "$TAG" "$URL" "$RUNNER_TEMP/skill-eval"
          pip install --constraint "$RUNNER_TEMP/skill-eval/constraints.txt" "$RUNNER_TEMP/skill-eval"
        env:
          URL: ${{ vars.SKILL_EVAL_URL }}
          TAG: ${{ vars.SKILL_EVAL_TAG }}
      - run: skill-eval lint skills
      - name: Validate the changed skills, or all of them on schedule
        run: skill-eval validate skills ${BASE:+--changed "origin/$BASE"} --min-pass-rate 0.8 --min-lift 0 --max-cost 20
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          BASE: ${{ github.base_ref }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v5
        with:
          name: skill-eval-reports
          path: |
            skills/*/evals/workspace/iteration-[0-9]*/report.html
            skills/*/evals/workspace/iteration-[0-9]*/benchmark.json
            skills/*/evals/workspace/iteration-[0-9]*/junit.xml
          if-no-files-found: ignore
