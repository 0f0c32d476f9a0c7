// One case at a time, with a column for each arm.

const MARKS = new Map([
  [true, ["pass", "✓", "passed"]],
  [false, ["fail", "✗", "failed"]],
  [null, ["undecided", "?", "undecided"]],
]);

function verdictView(run, verdict) {
  const [state, sign, word] = MARKS.get(verdict.passed);
  const mark = Object.assign(make(`span.mark.${state}`, sign), { role: "img", ariaLabel: word });
  const evidence = make("p.evidence.quiet.small", verdict.evidence);
  return make("div.verdict", mark, make("div", verdict.label ?? verdict.text, evidence, make("div.tools", verdictButtons(run, verdict))));
}

function earlierView(run) {
  const review = data.earlier?.reviews.find(({ run_id }) => namesOf(run).includes(run_id));
  if (!review) return [];
  const verdicts = Object.entries(review.verdicts).map(([text, passed]) => `${passed ? "✓" : "✗"} ${text}`);
  return [
    make("p.label", `Feedback on iteration ${data.earlier.number}`),
    make("p.prompt.verbatim", [review.feedback, ...verdicts].filter(Boolean).join("\n")),
  ];
}

function runView(run) {
  const problem = run.problem && make("p.notice", run.problem);
  if (!run.outputs) return make("div", problem);
  return make(
    "div",
    make("p.quiet.small", run.facts.join(" · ")),
    problem,
    run.notes.map((note) => make("p.notice.small", note)),
    outputViews(run.outputs),
    run.verdicts.length && make("p.label", "Verdicts"),
    run.verdicts.map((verdict) => verdictView(run, verdict)),
    run.verdicts.length && confirmAllButton(run),
    earlierView(run),
    commentBox(run),
    run.log && make("p.quiet.small", "For the transcript, run ", make("code", "skill-eval view"), " and open ", make("code", run.log), "."),
  );
}

function armView(name, runs, epoch) {
  const body = make("div");
  const labels = runs.map((run) => (runs.length > 1 ? `${run.epoch}: ${run.score}` : run.score));
  const buttons = switcher(labels, epoch - 1, (position) => body.replaceChildren(runView(runs[position])));
  buttons.forEach((each, position) => (each.ariaLabel = `Epoch ${position + 1}, ${runs[position].score}`));
  return make("div.card", make("div.tools", make("h3", name), runs.length > 1 ? buttons : make("strong", labels)), body);
}

function showCase(position, epoch = 1) {
  const { prompt, runs } = data.cases[position];
  byId("pick").selectedIndex = position;
  byId("previous").disabled = position === 0;
  byId("next").disabled = position === data.cases.length - 1;
  Object.assign(byId("prompt"), { textContent: prompt, hidden: !prompt });
  byId("arms").replaceChildren(
    ...Object.entries(data.arms).map(([arm, name]) => armView(name, runs.filter((run) => run.arm === arm), epoch)),
  );
}

byId("pick").append(...data.cases.map(({ label }) => make("option", label)));
byId("pick").onchange = () => showCase(byId("pick").selectedIndex);
byId("previous").onclick = () => showCase(byId("pick").selectedIndex - 1);
byId("next").onclick = () => showCase(byId("pick").selectedIndex + 1);
if (data.cases.length) showCase(data.weakest);
