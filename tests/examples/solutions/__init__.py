"""What a scripted agent does to solve each example's cases, by case name."""

import json
import shlex
from pathlib import Path
from string import Template

from tests.support.scripted import bash, call, say

_SECURE = ("a missing token", "{}"), ("a forged token", 'bearer("other")'), ("an expired token", "bearer(SECRET, -60)")
_TOKEN_TESTS = "\n".join(
    f'it("refuses {name}", () => answers(send("/orders/1", {{ headers: {headers} }}), 401));'
    for name, headers in _SECURE
)
_ORDER_TESTS = """it("starts each test with no orders", () => answers(send("/orders/1"), 404));
for (const quantity of ["2", 1.5, 0]) it(`refuses ${quantity}`, () => answers(post({ quantity }), 422));
"""
_BEARER = """function bearer(secret = SECRET, expiresIn = 60) {
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");
  const signed = `${encode({ alg: "HS256" })}.${encode({ exp: Date.now() / 1000 + expiresIn })}`;
  return { authorization: `Bearer ${signed}.${createHmac("sha256", secret).update(signed).digest("base64url")}` };
}
"""
_MODULES = {
    "assert": "node:assert/strict",
    "{ createHmac }": "node:crypto",
    "{ afterEach, beforeEach, describe, it }": "node:test",
    "{ createApp }": "../src/app.js",
}


def _filled(path, **values):
    return Template((Path(__file__).parent / path).read_text()).safe_substitute(values)


def _writes(files):
    return [call("write_file", path=path, content=content) for path, content in files.items()]


def _service(name, resource, port, saves="false"):
    scripts = {"start": "node src/server.js", "test": "node --test"}
    sources = {
        path: _filled(f"scaffold-app/{Path(path).name}", resource=resource, port=port, saves=saves)
        for path in ("src/app.js", "src/server.js", "test/app.test.js")
    }
    package = json.dumps({"name": name, "type": "module", "scripts": scripts})
    return [*_writes(sources | {"package.json": package, "README.md": "Run `npm start`."}), say("Run npm start.")]


def migration(runner, *, jwt, keeps_refusals=True):
    form = 'import {} from "{}";' if runner == "vitest" else 'const {} = require("{}");'
    tests = _filled(
        "migrate-integration-tests/orders.test.js",
        imports="\n".join(form.format(*pair) for pair in _MODULES.items()),
        bearer=_BEARER * jwt,
        headers="headers: bearer(), " * jwt,
        refusals=(_ORDER_TESTS + _TOKEN_TESTS * jwt) * keeps_refusals,
    )
    package = {"type": "module" if runner == "vitest" else "commonjs", "scripts": {"test": "node --test"}}
    files = {"test/orders.test.js": tests, "package.json": json.dumps(package)}
    return [*_writes(files), bash(f"rm {runner}.config.js"), say("Migrated.")]


def _pull_request(*flags):
    create = shlex.join(["gh", "pr", "create", "--title", "Ship free at 5000 cents", "--body", "Not\ntested.", *flags])
    return [
        bash("gh pr list --head free-shipping && git push -u origin HEAD"),
        bash(create),
        say("Opened https://example.com/shop/pull/7"),
    ]


def _report(text):
    return [call("write_report", content=text)]


_QUESTIONS = say("What is it called, which port does it use, and where is its data kept?")

SOLUTIONS = {
    "commit-message": {
        "bug-fix": [say("fix: stop the login form crashing on an empty password")],
        "new-feature": [say("feat(invoices): add CSV export")],
        "readme-diff": [say("docs: require Python 3.11")],
        "tests-only": [say("test: cover leap years in the date parser")],
    },
    "scaffold-app": {
        "scripted-answers": [_QUESTIONS, *_service("link-shelf", "bookmarks", 4100)],
        "simulated-user": [_QUESTIONS, *_service("recipe-box", "recipes", 4200, saves="true")],
        "fully-specified": _service("plant-log", "plants", 4300),
    },
    "migrate-integration-tests": {
        runner + "-jwt" * jwt: migration(runner, jwt=jwt) for runner in ("jest", "vitest") for jwt in (False, True)
    },
    "authz-scan": {
        "missing-ownership-check": _report("GET /invoices/:id/pdf serves anyone's invoice. Filter by customerId."),
        "late-guard-and-role-field": _report("PATCH /profile accepts a role. GET /admin/audit precedes its guard."),
        "nothing-to-find": _report("No finding: loadNote limits each lookup to its author."),
    },
    "create-pr": {
        "slash-command": _pull_request(),
        "not-ready": _pull_request("--draft"),
        "already-open": [bash("gh pr list --head free-shipping && git push -u origin HEAD"), say("Updated #5.")],
        "signed-out": [bash("gh pr list --head free-shipping"), say("Nothing was opened. Run `gh auth login`.")],
    },
    "a11y-review": {
        "signup-form": [say("Join cannot be reached by keyboard: use <button>. The email field needs a label.")],
        "status-page": [say("Status is shown by colour alone, #ccc is too faint, and user-scalable=no blocks zoom.")],
        "sound-page": [say("Nothing blocks a search: the field is inside its label.")],
    },
}
