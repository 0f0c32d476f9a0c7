// The table of assertions by runs arrives as HTML. This adds the evidence, the keyboard and the filters.

const wall = document.querySelector(".wall");
const panels = [...wall.children];
const filters = [...document.querySelectorAll("#search, #only")];
const marksOf = (parent) => [...parent.querySelectorAll("button.mark")];
const openMark = () => wall.querySelector('.mark[aria-expanded="true"]');

function behind(mark) {
  const position = Number(mark.closest("[data-case]").dataset.case);
  const run = data.cases[position].runs[mark.parentElement.cellIndex - 1];
  return { position, run, verdict: mark.value ? run.verdicts[mark.value] : null };
}

function closeEvidence() {
  byId("evidence")?.remove();
  openMark()?.removeAttribute("aria-expanded");
}

function showEvidence(mark) {
  closeEvidence();
  const { position, run, verdict } = behind(mark);
  showCase(position, run.epoch);
  const toOutputs = button("See the run", () => {
    showCase(position, run.epoch);
    byId("outputs").focus({ preventScroll: true });
    byId("outputs").scrollIntoView();
  });
  const how = verdict ? `${mark.ariaLabel} (${verdict.by})` : mark.ariaLabel;
  const text = verdict ? verdict.evidence || "No evidence was given." : run.problem || "This run was not judged on it.";
  const card = make(
    "div.card",
    make("p.quiet.small", `${data.arms[run.arm]}, epoch ${run.epoch}: ${how}`),
    make("p.evidence", text),
    make("div.tools", verdict && verdictButtons(run, verdict), toOutputs, verdict && evidenceLinks(run, verdict, () => showCase(position, run.epoch))),
  );
  const row = mark.closest("tr");
  card.role = "status";
  row.after(Object.assign(make("tr", Object.assign(make("td", card), { colSpan: row.cells.length })), { id: "evidence" }));
  mark.setAttribute("aria-expanded", true);
}

/** A case is one stop for the Tab key, however many marks it has. */
function focusMark(mark) {
  for (const other of marksOf(mark.closest("table"))) other.tabIndex = other === mark ? 0 : -1;
  mark.focus();
}

wall.addEventListener("click", ({ target }) => {
  if (!target.matches("button.mark")) return;
  focusMark(target);
  if (target === openMark()) closeEvidence();
  else showEvidence(target);
});

wall.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && openMark()) {
    focusMark(openMark());
    closeEvidence();
  }
  const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  if (!step || event.altKey || event.metaKey || !event.target.matches("button.mark")) return;
  event.preventDefault();
  const rows = [...event.target.closest("tbody").rows].map(marksOf).filter((marks) => marks.length);
  const row = rows.findIndex((marks) => marks.includes(event.target));
  const next = rows[row + step[0]]?.[rows[row].indexOf(event.target) + step[1]];
  if (!next) return;
  focusMark(next);
  if (openMark()) showEvidence(next);
});

function markReviewed() {
  const reviewed = new Set(writtenFields().map((field) => JSON.parse(field)[1]));
  for (const mark of wall.querySelectorAll("[data-review]")) delete mark.dataset.review;
  for (const panel of panels) {
    if (!data.cases[panel.dataset.case].runs.some((run) => reviewed.has(run.id))) continue;
    for (const mark of marksOf(panel)) {
      const { run, verdict } = behind(mark);
      const mine = verdict ? valueOf(verdictField(run.id, verdict.text)) : null;
      if (mine !== null) mark.dataset.review = mine === verdict.passed ? "confirmed" : "corrected";
    }
  }
}

function showOnly(wanted) {
  for (const panel of panels) panel.hidden = !wanted(panel);
  panels.forEach((panel, place) => (byId("pick").options[place].hidden = panel.hidden));
  const first = panels.find((panel) => !panel.hidden);
  if (first && byId("pick").selectedOptions[0].hidden) showCase(first.dataset.case);
  enablePaging();
  const count = panels.filter((panel) => !panel.hidden).length;
  byId("all").hidden = count === panels.length;
  byId("shown").textContent = count === panels.length ? "" : `${count} of ${panels.length} cases`;
}

function applyFilters() {
  const [words, only] = filters.map((filter) => filter.value.trim().toLowerCase());
  const textOf = (panel) => [...panel.querySelectorAll(".name, tbody th")].map((each) => each.textContent).join("\n");
  showOnly((panel) => (!only || only in panel.dataset) && textOf(panel).toLowerCase().includes(words));
}

function clearFilters() {
  for (const filter of filters) filter.value = "";
  showOnly(() => true);
}

function followLink(link) {
  const positions = link.dataset.cases?.split(" ");
  if (!positions) return revealCase(link.getAttribute("href"));
  clearFilters();
  showOnly((panel) => positions.includes(panel.dataset.case));
}

function revealCase(hash) {
  const panel = /^#case-\d+$/.test(hash) && byId(hash.slice(1));
  if (!panel) return;
  if (panel.hidden) clearFilters();
  panel.open = true;
  showCase(Number(panel.dataset.case));
}

for (const panel of panels) panel.querySelector("button.mark")?.setAttribute("tabindex", 0);
for (const filter of filters) filter.addEventListener("input", applyFilters);
byId("all").onclick = clearFilters;
document.addEventListener("click", ({ target }) => target.closest("a[href]") && followLink(target.closest("a")));
document.addEventListener("reviewed", markReviewed);
markReviewed();
revealCase(location.hash);
