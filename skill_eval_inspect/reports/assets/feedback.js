// The reviewer's comments and verdicts. Until they are saved, a draft in the browser outlives a reload.

const draftKey = `skill-eval:${location.pathname}:${data.key}`;
const draft = readDraft();
const reviews = new Map(
  (draft ?? data.reviews).map(({ run_id, feedback, verdicts }) => [
    run_id,
    { feedback, verdicts: new Map(Object.entries(verdicts)) },
  ]),
);

function readDraft() {
  try {
    return JSON.parse(localStorage.getItem(draftKey));
  } catch {
    return null;
  }
}

/** skill-creator's viewer names a run by its folder too, but with dashes. */
const namesOf = (run) => [run.id, run.id.replaceAll("/", "-"), run.id.replace(/\/run-1$/, "").replaceAll("/", "-")];

function reviewOf(run) {
  const name = namesOf(run).find((each) => reviews.has(each)) ?? run.id;
  if (!reviews.has(name)) reviews.set(name, { feedback: "", verdicts: new Map() });
  return reviews.get(name);
}

function writtenReviews() {
  return [...reviews]
    .filter(([, review]) => review.feedback.trim() || review.verdicts.size)
    .map(([run_id, { feedback, verdicts }]) => ({ run_id, feedback, verdicts: Object.fromEntries(verdicts) }));
}

function reviewChanged() {
  byId("save").hidden = false;
  try {
    localStorage.setItem(draftKey, JSON.stringify(writtenReviews()));
  } catch {
    onbeforeunload = (event) => event.preventDefault();
  }
}

function verdictsChanged() {
  reviewChanged();
  for (const control of document.querySelectorAll(".review")) control.refresh();
  document.dispatchEvent(new Event("reviewed"));
}

/** The reviewer's own verdict on an assertion. Pressing it again takes it back. */
function verdictButtons(run, verdict) {
  const { verdicts } = reviewOf(run);
  const choices = verdict.passed === false ? [false, true] : [true, false];
  return choices.map((passed) => {
    const word = passed ? "pass" : "fail";
    const label = verdict.passed === null ? `Mark as ${word}` : passed === verdict.passed ? "Confirm" : `Correct to ${word}`;
    const control = button(label, () => {
      if (verdicts.get(verdict.text) === passed) verdicts.delete(verdict.text);
      else verdicts.set(verdict.text, passed);
      verdictsChanged();
    });
    control.className = "review";
    control.refresh = () => control.setAttribute("aria-pressed", verdicts.get(verdict.text) === passed);
    control.refresh();
    return control;
  });
}

/** Corrections already made are left alone. */
function confirmAllButton(run) {
  return button("Confirm all", () => {
    const { verdicts } = reviewOf(run);
    for (const { text, passed } of run.verdicts) if (passed !== null && !verdicts.has(text)) verdicts.set(text, passed);
    verdictsChanged();
  });
}

function commentBox(run) {
  const box = Object.assign(make("textarea"), { value: reviewOf(run).feedback, placeholder: "Comment on this run" });
  box.setAttribute("aria-label", `Comment on the run ${data.arms[run.arm]}, epoch ${run.epoch}`);
  box.oninput = () => {
    reviewOf(run).feedback = box.value;
    reviewChanged();
  };
  return box;
}

byId("save").hidden = !draft && !data.reviews.length;
byId("save").onclick = () => {
  const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
  const file = new Blob([JSON.stringify({ reviews: writtenReviews() }, wellFormed, 2)], { type: "application/json" });
  Object.assign(make("a"), { href: URL.createObjectURL(file), download: "feedback.json" }).click();
  onbeforeunload = null;
  byId("status").textContent = "Move the downloaded feedback.json into the iteration's folder, beside report.html.";
  setTimeout(() => byId("status").replaceChildren(), 8000);
};
