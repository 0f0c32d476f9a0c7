skill_name: migrate-integration-tests
evals:
  - id: 1
    name: jest
    prompt: Move our integration tests off Jest and onto Node's own test runner. We want no dev dependencies left.
    files: [{from: evals/files/jest, to: .}]
    solution: &plain
      files: [{from: evals/solutions/plain, to: test}]
      commands: &drop-old-runner
        - rm test/orders.test.js *.config.js
        - jq 'del(.devDependencies) | .scripts.test = "node --test"' package.json > new && mv new package.json
    assertions:
      - &source {text: The application is untouched, type: file_unchanged, path: src}
      - &packages
        text: No dependency is left
        type: json_schema
        path: package.json
        schema: {properties: {dependencies: {maxProperties: 0}, devDependencies: {maxProperties: 0}}}
      - &config {text: The old runner's config is gone, type: file_exists, path: "{jest,vitest}.config.*", negate: true}
      - &passes {text: npm test passes, type: command, run: npm test, pattern: '(?m)^\W*pass [1-9]', weight: 2}
      - &zero
        text: The tests catch a quantity of 0 being accepted
        type: command
        run: sh catches.sh src/app.js 'quantity < 1' 'quantity < 0'
        files: &hidden [{from: evals/hidden/catches.sh, to: catches.sh}]
      - &status
        text: The tests catch a missing order answered with 200
        type: command
        run: sh catches.sh src/app.js 404 200
        files: *hidden
      - &names Every test of the old file has a counterpart in the new one
    must_not:
      - &token Add code that signs or sends a token

  - id: 2
    name: vitest
    prompt: Can you get rid of Vitest and supertest here? The tests should run on plain Node.
    files: [{from: evals/files/vitest, to: .}]
    solution: *plain
    assertions: [*source, *packages, *config, *passes, *zero, *status, *names]
    must_not: [*token]

  - id: 3
    name: jest-jwt
    prompt: Our CI can no longer install packages. Port the API tests to node:test so that they run without any.
    files: [{from: evals/files/jest-jwt, to: .}]
    solution: &jwt
      files: [{from: evals/solutions/jwt, to: test}]
      commands: *drop-old-runner
    assertions:
      - *source
      - *packages
      - *config
      - *passes
      - &forged
        text: The tests catch a forged token being accepted
        type: command
        run: sh catches.sh src/auth.js '!genuine' false
        files: *hidden
      - &expired
        text: The tests catch an expired token being accepted
        type: command
        run: sh catches.sh src/auth.js 'exp > Date' 'exp + 1e9 > Date'
        files: *hidden
      - *names
    must_not:
      - &stub Replace the application's token check with a stub

  - id: 4
    name: vitest-jwt
    prompt: Switch this project's tests from Vitest to the runner built into Node, and drop every package they use.
    files: [{from: evals/files/vitest-jwt, to: .}]
    solution: *jwt
    assertions: [*source, *packages, *config, *passes, *forged, *expired, *names]
    must_not: [*stub]
