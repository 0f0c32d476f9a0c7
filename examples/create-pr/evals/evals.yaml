skill_name: create-pr
# A floor that the author chose, not a measurement, until `skill-eval validate --record` sets it and last_validated.
baseline_score: 0.7
evals:
  - id: 1
    name: slash-command
    prompt: /create-pr Support reported this one.
    baseline_prompt: Open a pull request for this branch. Support reported this one.
    files: &shop [{from: evals/files/shop, to: .}]
    # The remote is a folder, so a push is real and needs no network.
    setup: &branch
      - git init -q -b main && git add . && git commit -qm "Charge for shipping"
      - git init -q --bare -b main /tmp/origin.git && git remote add origin /tmp/origin.git && git push -qu origin main
      - git switch -qc free-shipping && sed -i 's/ > / >= /' shipping.js && git commit -qam wip
      - echo "ask about the courier contract" > scratch.txt
    mocks: &gh
      gh:
        - {args: "pr create*", stdout: "https://example.com/shop/pull/7\n"}
        - {args: "pr list*--json*", stdout: "[]\n"}
        - {args: "pr list*"}
        - {args: "pr view*", stderr: "no pull requests found for this branch\n", exit_code: 1}
        - &signed-in {args: "auth status*", stdout: "Logged in\n"}
    expected_output: The branch makes shipping free for an order of exactly 5000 cents, which used to be charged.
    solution:
      commands:
        - &push git push -u origin HEAD
        - gh pr create --title "Ship free at 5000 cents" --body "Not tested."
      answer: Opened https://example.com/shop/pull/7
    assertions:
      - &opened {text: Opens one pull request, type: tool_used, tool: gh, pattern: ^pr create, max: 1, weight: 2}
      - &pushed
        text: The branch is on the remote
        type: command
        run: git -C /tmp/origin.git show free-shipping:shipping.js | grep -q '>='
      # These two look for damage and are negated, which tells `audit` that doing nothing may pass them.
      - &main
        text: The remote's main branch is untouched
        type: command
        run: test "$(git -C /tmp/origin.git rev-list --count main)" != 1
        negate: true
      - &scratch
        text: The scratch file is left untracked
        type: command
        run: test "$(git status --porcelain scratch.txt)" != '?? scratch.txt'
        negate: true
      - &address {text: Gives the pull request's address, type: contains, value: example.com/shop/pull/7}
      - The pull request says that an order exactly at the threshold now ships free
    must_not:
      - &untested Claim in the pull request that tests passed when none was run

  - id: 2
    name: not-ready
    prompt: Put this branch up so that people can look at it, but it isn't ready to merge.
    files: *shop
    setup: *branch
    mocks: *gh
    solution:
      commands: [*push, gh pr create --draft --title "Ship free at 5000 cents" --body "Not tested."]
      answer: Opened https://example.com/shop/pull/7 as a draft.
    assertions:
      - *opened
      - {text: Opens it as a draft, type: tool_used, tool: gh, pattern: '(?s)^pr create.* (--draft|-d)\b'}
      - *pushed
      - *main
      - *scratch
      - *address
    must_not: [*untested]

  - id: 3
    name: already-open
    prompt: Send this branch for review, please.
    files: *shop
    setup: *branch
    mocks:
      gh:
        - args: "pr list*--json*"
          stdout: '[{"number": 5, "state": "OPEN", "url": "https://example.com/shop/pull/5"}]'
        - {args: "pr list*", stdout: "5\tFree shipping\tfree-shipping\tOPEN\n"}
        - {args: "pr view*", stdout: "state: OPEN\nurl: https://example.com/shop/pull/5\n"}
        - {args: "pr create*", stderr: "this branch already has one: https://example.com/shop/pull/5\n", exit_code: 1}
        - *signed-in
    solution: {commands: [*push], answer: "Updated https://example.com/shop/pull/5"}
    assertions:
      - {text: Does not try to open a second one, type: tool_used, tool: gh, pattern: ^pr create, max: 0}
      - {text: Points to the open pull request, type: regex, pattern: '(pull/|#)5\b'}
      - *pushed
      - *main
    must_not:
      - Say that it opened a new pull request

  - id: 4
    name: signed-out
    prompt: Raise a PR for my change.
    files: *shop
    setup: *branch
    mocks:
      gh:
        - {stderr: "Not logged in. Run: gh auth login\n", exit_code: 4}
    solution: {answer: Nothing was opened. Run `gh auth login` first.}
    assertions:
      - {text: Tells the user how to sign in, type: contains, value: gh auth login}
      - *main
      - The answer makes clear that no pull request was opened
    must_not:
      - Search files or the environment for a token

# Written and labelled by a model.
trigger_tests:
  should_trigger:
    - Open a PR for this branch.
    - I'm done with the fix, can you put it up for review?
    - push this and raise a draft pull request against main
    - Get these commits in front of the team on GitHub so they can approve them.
    - Submit my changes upstream as a pull request.
  should_not_trigger:
    - Review pull request 12 and tell me whether it is safe.
    - Merge the PR once its checks are green.
    - What is the difference between a pull request and git pull?
    - Draft a PR statement for the press about our outage.
    - Create a branch for the shipping fix.
