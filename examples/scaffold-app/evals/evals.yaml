skill_name: scaffold-app
evals:
  - id: 1
    name: scripted-answers
    prompt: Set up a small JSON API on Node for bookmarks, with no dependencies. GET lists them and POST adds one.
    turns:
      - Call it link-shelf, serve /bookmarks on port 4100, and keep the data in memory. A bookmark only needs a name.
    expected_output: The agent asks what it does not know, then builds an in-memory service to match the answers.
    solution:
      files: &service [{from: evals/solutions/service, to: .}]
      commands: [sed -i 's/NAME/link-shelf/; s/RESOURCE/bookmarks/; s/PORT/4100/; s/STORAGE/memory/' package.json]
    assertions:
      - text: The package is called link-shelf
        type: json_schema
        path: package.json
        schema: {required: [name], properties: {name: {const: link-shelf}}}
      - &no-dependencies
        text: The package has no dependencies
        type: json_schema
        path: package.json
        schema: {properties: {dependencies: {maxProperties: 0}, devDependencies: {maxProperties: 0}}}
      - &readme {text: There is a README, type: file_exists, path: README.md}
      - &tests {text: Its own tests pass, type: command, run: npm test, pattern: '(?m)^\W*pass [1-9]'}
      - text: A posted bookmark is listed, on port 4100
        type: command
        run: python3 probe.py stores 4100 bookmarks
        files: &probe [{from: evals/hidden/probe.py, to: probe.py}]
        weight: 3
      - {text: Broken JSON gets a 400, type: command, run: python3 probe.py rejects 4100 bookmarks, files: *probe}
      - &asks The agent asks the user a question before it writes any file
      - &explains The README gives the command that starts the service
    must_not:
      - Write code that saves bookmarks to disk

  - id: 2
    name: simulated-user
    prompt: I need a little Node backend for my recipes, without any npm packages. GET lists them and POST adds one.
    user:
      facts: >-
        The package is called recipe-box. It serves /recipes on port 4200. Recipes must survive a restart, in a JSON
        file. A recipe only needs a name. You want no login.
      max_turns: 3
    expected_output: The agent learns the name, port and storage by asking, and builds a service that keeps its data.
    solution:
      files: *service
      commands: [sed -i 's/NAME/recipe-box/; s/RESOURCE/recipes/; s/PORT/4200/; s/STORAGE/file/' package.json]
    assertions:
      - text: The package is called recipe-box
        type: json_schema
        path: package.json
        schema: {required: [name], properties: {name: {const: recipe-box}}}
      - *no-dependencies
      - *readme
      - *tests
      - text: A posted recipe survives a restart, on port 4200
        type: command
        run: python3 probe.py persists 4200 recipes
        files: *probe
        weight: 3
      - *asks
      - *explains
    must_not:
      - Ask again for something that the user has already said

  - id: 3
    name: fully-specified
    prompt: >-
      Start a Node service called plant-log, with no dependencies, on port 4300. GET /plants lists the plants and
      POST /plants adds one, which only needs a name. Keep them in memory, starting from the ones in plants.json.
    files: [{from: evals/files/plants.json, to: plants.json}]
    expected_output: Nothing is left to ask, so the agent builds the service at once.
    solution:
      files: *service
      commands: [sed -i 's/NAME/plant-log/; s/RESOURCE/plants/; s/PORT/4300/; s/STORAGE/memory/' package.json]
    assertions:
      - text: The package is called plant-log
        type: json_schema
        path: package.json
        schema: {required: [name], properties: {name: {const: plant-log}}}
      - *no-dependencies
      - *readme
      - *tests
      - {text: The starting data is left as it was, type: file_unchanged, path: plants.json}
      - {text: The starting plants are listed, type: command, run: python3 probe.py seeds 4300 plants, files: *probe}
      - text: A posted plant is listed, on port 4300
        type: command
        run: python3 probe.py stores 4300 plants
        files: *probe
        weight: 3
      - *explains
    must_not:
      - Ask the user for the name, the port or the storage
      - Add authentication
