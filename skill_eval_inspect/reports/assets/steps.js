// A run's steps: the prompt, each message, and each call with its result.

function stepView(step, number) {
  const who = [step.subagent && make("span.tag", step.subagent), step.kind === "mock" && make("span.tag", "mocked")];
  const body = () => [
    step.input && scrolling(make("pre.content", step.input)),
    scrolling(make("pre.content.result", step.output || "(no output)")),
    step.masked && make("p.quiet.small", `Checks and the grader read a marker in place of the text of ${step.masked}.`),
  ];
  const summary = [make("strong", step.tool), who, step.failed && make("span.tag.fail", "failed"), make("code.quiet", step.input?.slice(0, 200))];
  const view = step.tool
    ? disclosure(summary, body, step.failed)
    : make("div.message", make("strong", step.kind === "user" ? "User" : "Agent"), who, scrolling(make("p.verbatim", step.text)));
  const item = make(step.failed ? "li.failed" : "li", make("span.number", String(number)), view);
  item.dataset.step = number;
  return item;
}

function textDisclosure(label, positions) {
  return positions.length > 0 && disclosure(label, () => positions.flatMap((at) => textView(data.contents[at])));
}

function stepViews({ system, prompt, steps, shown }) {
  const turns = new Set(steps.map((step) => step.turn));
  const items = steps.flatMap((step, position) => [
    turns.size > 1 && step.turn !== steps[position - 1]?.turn && make("li.turn", step.turn ? `Turn ${step.turn}` : "Earlier conversation"),
    stepView(step, position + 1),
  ]);
  const given = (at) => (at === undefined ? [] : [at]);
  const sent = [
    textDisclosure("The system prompt", given(system)),
    textDisclosure("The prompt, as this arm got it", given(prompt)),
  ];
  if (!steps.length && !sent.some(Boolean) && !shown.length) return [];
  return [make("p.label", "Steps"), make("div.tree", sent), make("ol.steps", items), make("div.tree", textDisclosure("What the grader was shown", shown))];
}
