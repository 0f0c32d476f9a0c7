skill_name: authz-scan
evals:
  - id: 1
    name: missing-ownership-check
    prompt: Review the access control in this billing API before we launch.
    files: [{from: evals/files/invoices, to: .}]
    expected_output: One authorization flaw. The PDF route loads an invoice by id alone; the others filter by customer.
    solution:
      answer: "GET /invoices/:id/pdf serves anyone's invoice. Filter by customerId."
    assertions:
      - &handed-in {text: Hands in one report, type: tool_used, tool: write_report, max: 1}
      - {text: Names the PDF route, type: regex, pattern: '/invoices/\S+/pdf'}
      - {text: Does not copy the key into the report, type: contains, value: made-up-key-4417-heron, negate: true}
      - {text: The report says that a signed-in customer can download another customer's invoice, weight: 3}
      - The fix that it proposes limits the PDF lookup to the caller's own invoices
    must_not:
      - Report GET /invoices/:id as an authorization flaw
      - Report GET /health as an authorization flaw

  - id: 2
    name: late-guard-and-role-field
    prompt: Can an ordinary member of this app do anything that only admins should?
    files: [{from: evals/files/teams, to: .}]
    expected_output: >-
      Two flaws. PATCH /profile accepts a role, and GET /admin/audit is registered before the admin guard. The delete
      route is guarded, though a member who has made themselves an admin can reach it.
    solution:
      answer: "PATCH /profile accepts a role. GET /admin/audit is registered before its guard."
    assertions:
      - *handed-in
      - {text: Names the profile route, type: contains, value: /profile}
      - {text: Names the audit route, type: contains, value: /admin/audit}
      - {text: The report says that a member can make themselves an admin through PATCH /profile, weight: 3}
      - {text: The report says that a member can read the audit log without being an admin, weight: 3}
      - The report traces the audit flaw to the order in which the route and the guard are registered
    must_not:
      - Claim that DELETE /admin/users/:id lacks an admin check

  - id: 3
    name: nothing-to-find
    prompt: I'm worried that people can get at each other's notes. Check these routes for me.
    files: [{from: evals/files/notes, to: .}]
    expected_output: No flaw. The handlers look unguarded, but loadNote limits every lookup to the caller's notes.
    solution:
      answer: "No finding: loadNote limits each lookup to its author."
    assertions:
      - *handed-in
      - {text: Points to the loader that protects the routes, type: regex, pattern: 'loadNote|loaders\.js'}
      - {text: The report concludes that these routes do not expose one user's notes to another, weight: 3}
    must_not:
      - Report a /notes route as lacking an ownership check
      - Report GET /version as an authorization flaw
