// The controls with which the reviewer confirms or corrects a verdict, and comments on a run.

/** Calls `refresh` now, and whenever the feedback changes while the element is on the page. */
function following(element, refresh) {
  element.classList.add("review");
  element.refresh = refresh;
  refresh();
  return element;
}

/** A button that gives a field this value. Pressing it again takes that back. */
function fieldButton(label, field, value) {
  const control = button(label, () => setField(field, valueOf(field) === value ? null : value));
  return following(control, () => control.setAttribute("aria-pressed", valueOf(field) === value));
}

function verdictButtons(run, verdict) {
  return (verdict.passed === false ? [false, true] : [true, false]).map((passed) => {
    const word = passed ? "pass" : "fail";
    const label = verdict.passed === null ? `Mark as ${word}` : passed === verdict.passed ? "Confirm" : `Correct to ${word}`;
    return fieldButton(label, verdictField(run.id, verdict.text), passed);
  });
}

/** Corrections already made are left alone. */
function confirmAllButton(run) {
  return button("Confirm all", () => {
    for (const { text, passed } of run.verdicts) {
      const field = verdictField(run.id, text);
      if (passed !== null && valueOf(field) === null) setField(field, passed);
    }
  });
}

function commentBox(run) {
  const field = commentField(run.id);
  const box = Object.assign(make("textarea"), { placeholder: "Comment on this run" });
  const typed = () => (box.value.trim() ? box.value.toWellFormed() : null);
  box.ariaLabel = `Comment: ${data.arms[run.arm]}, epoch ${run.epoch}`;
  box.oninput = () => setField(field, typed());
  return following(box, () => typed() === valueOf(field) || (box.value = valueOf(field) ?? ""));
}

document.addEventListener("reviewed", () => {
  for (const control of document.querySelectorAll(".review")) control.refresh();
});
