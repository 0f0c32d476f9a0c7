// One case at a time, with a column for each arm.

const MARKS = new Map([
  [true, ["pass", "✓", "passed"]],
  [false, ["fail", "✗", "failed"]],
  [null, ["undecided", "?", "undecided"]],
]);

/** Opens the step or file of a run that is on show, and scrolls to it. */
function reveal(run, kind, name) {
  const card = [...byId("arms").children].find(({ dataset }) => dataset.arm === run.arm);
  const target = [...card.querySelectorAll(`[data-${kind}]`)].find(({ dataset }) => dataset[kind] === String(name));
  for (let inner = target.querySelector("details") ?? target; inner !== card; inner = inner.parentElement) {
    if (inner.matches("details")) inner.open = true;
  }
  document.querySelector(".cited")?.classList.remove("cited");
  target.classList.add("cited");
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: "center" });
}

/** `before` puts the run on show, where it may not be yet. */
function evidenceLinks(run, { step, file }, before = () => {}) {
  const link = (label, kind, name) => button(label, () => (before(), reveal(run, kind, name)), ".link");
  return [
    run.outputs?.steps[step - 1] && link(`Step ${step}`, "step", step),
    run.outputs?.files.some(({ path }) => path === file) && link(file, "file", file),
  ];
}

function verdictView(run, verdict) {
  const [state, sign, word] = MARKS.get(verdict.passed);
  const mark = Object.assign(make(`span.mark.${state}`, sign), { role: "img", ariaLabel: word });
  const evidence = verdict.evidence !== verdict.file && make("p.evidence.quiet.small", verdict.evidence);
  const tools = make("div.tools", evidenceLinks(run, verdict), make("span.choices", verdictButtons(run, verdict)));
  return make("div.verdict", mark, make("div", verdict.text, verdict.counted === false && make("span.tag", "not counted"), evidence, tools));
}

function earlierViews(run) {
  return data.earlier
    .filter(({ run_id }) => run.names.includes(run_id))
    .flatMap(({ iteration, feedback, verdicts }) => {
      const lines = Object.entries(verdicts).map(([text, passed]) => `${passed ? "✓" : "✗"} ${text}`);
      return [make("p.label", `Feedback on iteration ${iteration}`), make("p.prompt.verbatim", [feedback, ...lines].filter(Boolean).join("\n"))];
    });
}

function runView(run) {
  const problem = run.problem && make("p.notice", run.problem);
  if (!run.facts) return make("div", problem);
  return make(
    "div",
    make("p.quiet.small", run.facts.join(" · ")),
    problem,
    run.notes.map((note) => make("p.notice.small", note)),
    run.verdicts.map((verdict) => verdictView(run, verdict)),
    run.outputs && [...resultViews(run.outputs), ...stepViews(run.outputs)],
    earlierViews(run),
    make("p.label", "Your review"),
    commentBox(run),
    run.verdicts.length > 0 && make("div.tools", confirmAllButton(run)),
  );
}

function armView(arm, runs, epoch) {
  const body = make("div");
  const labels = runs.map((run) => (runs.length > 1 ? `${run.epoch}: ${run.score}` : run.score));
  const first = Math.max(runs.findIndex((run) => (epoch ? run.epoch === epoch : run.weakest)), 0);
  const buttons = runs.length ? switcher(labels, first, (position) => body.replaceChildren(runView(runs[position]))) : [];
  buttons.forEach((each, position) => (each.ariaLabel = `Epoch ${runs[position].epoch}, ${runs[position].score}`));
  const card = make("div.card", make("div.tools", make("h3", data.arms[arm]), runs.length > 1 ? buttons : make("strong", labels)), body);
  card.dataset.arm = arm;
  return card;
}

/** The case before or after the one on show, in the order of the list and among those that the filters leave. */
function neighbour(direction) {
  const options = [...byId("pick").options];
  const at = byId("pick").selectedIndex;
  return (direction > 0 ? options.slice(at + 1) : options.slice(0, at).reverse()).find((option) => !option.hidden);
}

function enablePaging() {
  byId("previous").disabled = !neighbour(-1);
  byId("next").disabled = !neighbour(1);
}

/** With no `epoch`, each arm starts on its weakest run. */
function showCase(position, epoch) {
  const { prompt, notice, runs } = data.cases[position];
  byId("pick").value = position;
  enablePaging();
  Object.assign(byId("prompt"), { textContent: displayable(prompt), hidden: !prompt });
  Object.assign(byId("excluded"), { textContent: displayable(notice ?? ""), hidden: !notice });
  byId("arms").replaceChildren(...Object.keys(data.arms).map((arm) => armView(arm, runs.filter((run) => run.arm === arm), epoch)));
}

byId("pick").onchange = () => showCase(byId("pick").value);
byId("previous").onclick = () => showCase(neighbour(-1).value);
byId("next").onclick = () => showCase(neighbour(1).value);
if (data.cases.length) showCase(byId("pick").options[0].value);
