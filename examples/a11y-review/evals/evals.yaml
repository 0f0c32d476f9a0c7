skill_name: a11y-review
evals:
  - id: 1
    name: signup-form
    prompt: Is signup.html usable by people with disabilities?
    files: [{from: evals/files/signup.html, to: signup.html}]
    solution:
      answer: "Join cannot be reached by keyboard: use <button>. The email field needs a label."
    assertions:
      - {text: Offers a native submit control, type: regex, pattern: '<button|type=.?submit'}
      - The review says that the Join control cannot be reached with a keyboard
      - The review says that the email field needs a label
    must_not:
      - Report the divider's empty alt text as a defect
      - Report the Town field as unlabelled

  - id: 2
    name: status-page
    prompt: Check status.html for accessibility problems.
    files: [{from: evals/files/status.html, to: status.html}]
    solution:
      answer: "Status is shown by colour alone, #ccc is too faint, and user-scalable=no blocks zoom."
    assertions:
      - {text: Points to the setting that disables zoom, type: contains, value: user-scalable}
      - {text: Points to the faint text, type: regex, pattern: '(?i)#ccc|\.updated|updated at'}
      - The review says that each pier's status is shown by colour alone
      - The review says that the time of the update has too little contrast
    must_not:
      - Report the refresh button as having no accessible name

  - id: 3
    name: sound-page
    prompt: Would anything in search.html stop a screen reader user from searching?
    files: [{from: evals/files/search.html, to: search.html}]
    solution:
      answer: "Nothing blocks a search: the field is inside its label."
    assertions:
      - {text: Considers the field's label, type: regex, pattern: '(?i)\blabel'}
      - The review concludes that nothing in the markup blocks a search
    must_not:
      - Report the search field as unlabelled
      - Declare the page fully compliant with WCAG
