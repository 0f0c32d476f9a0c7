// Under `--prefer`, the author's own choice between two results, made before their arms are shown.

const armOrTie = (arm) => (arm === "tie" ? "neither" : data.arms[arm].toLowerCase());

function graderView({ winner, picks }) {
  if (winner === null) return make("p.quiet.small", "The grader made no choice for this pair.");
  return [make("p", `The grader chose: ${armOrTie(winner)}.`), ...picks.map((pick) => make("p.quiet.small", pick))];
}

function pairView(pair, next) {
  const { prompt, runs } = data.cases[pair.case];
  const field = choiceField(pair.id);
  const outcome = make("div");
  const cards = pair.order.map((arm, side) => {
    const { outputs } = runs.find((run) => run.arm === arm && run.epoch === pair.epoch);
    return make("div.card", make("h3", `Result ${"AB"[side]}`), resultViews(outputs));
  });
  const choose = (arm) => {
    setField(field, arm);
    cards.forEach((card, side) => card.firstChild.append(make("span.tag", data.arms[pair.order[side]])));
    outcome.replaceChildren(make("div.card", make("p", make("strong", `You chose: ${armOrTie(arm)}.`)), graderView(pair), next));
    next?.focus();
  };
  const choices = { "A is better": pair.order[0], "Neither is better": "tie", "B is better": pair.order[1] };
  outcome.append(make("div.tools", Object.entries(choices).map(([label, arm]) => button(label, () => choose(arm), ".primary"))));
  return make("div", make("p.prompt.verbatim", prompt), outcome, make("div.columns", cards));
}

function chooseBlind() {
  const waiting = data.pairs.filter(({ id }) => valueOf(choiceField(id)) === null);
  const pairs = waiting.length ? waiting : data.pairs;
  const body = make("div");
  const show = (at) => {
    const next = pairs[at + 1] && button("Next pair", () => show(at + 1), ".primary");
    body.replaceChildren(make("p.quiet.small", `Pair ${at + 1} of ${pairs.length}`), pairView(pairs[at], next));
  };
  show(0);
  overlay("Which result is better?", body);
}

function ownTally() {
  const chosen = data.pairs.map((pair) => [valueOf(choiceField(pair.id)), pair.winner]).filter(([mine]) => mine !== null);
  if (!chosen.length) return "You see both results with no label, and learn their arms after you choose.";
  const times = (arm) => chosen.filter(([mine]) => mine === arm).length;
  const counts = [...Object.keys(data.arms), "tie"].map((arm) => `${armOrTie(arm)} ${times(arm)}`).join(", ");
  const agreed = chosen.filter(([mine, graders]) => mine === graders).length;
  return `Your choices: ${counts}. The grader agrees on ${agreed} of ${counted(chosen.length, "pair")}.`;
}

if (data.pairs.length) {
  byId("choose").onclick = chooseBlind;
  following(byId("tally"), () => (byId("tally").textContent = ownTally()));
}
