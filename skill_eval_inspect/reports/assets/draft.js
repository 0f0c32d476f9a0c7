// The reviewer's feedback is what feedback.json holds, with this browser's changes laid over it.
//
// Both are maps of fields: a run's comment, a verdict on one assertion, or a blind choice. Each change is stored under
// a key of its own, so two tabs never erase each other's. The key names the iteration and not the page, so a draft
// outlives `--resume`, `grade` and archiving. A change is {value, seen, downloaded}, where `seen` lists the saved values
// that it replaces.

const DRAFT = `skill-eval:${data.key}:`;
const commentField = (run) => JSON.stringify(["comment", run]);
const verdictField = (run, text) => JSON.stringify(["verdict", run, text.toWellFormed()]);
const choiceField = (pair) => JSON.stringify(["choice", pair]);

/** skill-creator's viewer has other names for our runs. */
const runIds = new Map(data.cases.flatMap(({ runs }) => runs.flatMap((run) => run.names.map((name) => [name, run.id]))));
const idOf = (review) => runIds.get(review.run_id) ?? review.run_id;

const changes = new Map();
let savedFile = data.feedback;
let savedFields = fieldsOf(savedFile);
let draftIsKept = true;

function fieldsOf({ reviews, preferences }) {
  const fields = new Map(Object.entries(preferences ?? {}).map(([pair, arm]) => [choiceField(pair), arm]));
  for (const review of reviews) {
    const comment = commentField(idOf(review));
    if (review.feedback) fields.set(comment, bothComments(fields.get(comment), review.feedback));
    for (const [text, passed] of Object.entries(review.verdicts ?? {})) fields.set(verdictField(idOf(review), text), passed);
  }
  return fields;
}

function bothComments(theirs, mine) {
  if (!theirs || mine?.includes(theirs)) return mine;
  return !mine || theirs.includes(mine) ? theirs : `${theirs}\n\n${mine}`;
}

const isComment = (field) => JSON.parse(field)[0] === "comment";
const savedValue = (field) => savedFields.get(field) ?? null;
const valueOf = (field) => (changes.has(field) ? changes.get(field).value : savedValue(field));
const writtenFields = () => [...new Set([...savedFields.keys(), ...changes.keys()])].filter((field) => valueOf(field) !== null);

/** Stores a change, or with none forgets it. */
function keep(field, change) {
  if (change) changes.set(field, change);
  else changes.delete(field);
  try {
    if (change) localStorage.setItem(DRAFT + field, JSON.stringify(change));
    else localStorage.removeItem(DRAFT + field);
  } catch {
    draftIsKept = false;
  }
}

/** A value of null takes the field out. */
function setField(field, value) {
  keep(field, { value, seen: changes.get(field)?.seen ?? [savedValue(field)] });
  document.dispatchEvent(new Event("reviewed"));
  document.dispatchEvent(new Event("edited"));
}

function readDraft() {
  try {
    for (const [key, change] of Object.entries(localStorage)) {
      if (key.startsWith(DRAFT)) changes.set(key.slice(DRAFT.length), JSON.parse(change));
    }
  } catch {
    draftIsKept = false;
  }
}

/** Takes this as what feedback.json holds. Where it and the draft both changed a comment, both texts are kept. */
function setSaved(file) {
  savedFile = file;
  savedFields = fieldsOf(file);
  for (const [field, { value, seen, downloaded }] of changes) {
    const theirs = savedValue(field);
    if (theirs === value || seen.includes(theirs)) continue;
    const newest = downloaded ? (theirs ?? value) : value;
    keep(field, { value: isComment(field) ? bothComments(theirs, value) : newest, seen: [...seen, theirs], downloaded });
  }
  document.dispatchEvent(new Event("reviewed"));
}

/** Notes that the changes are being written, so that meeting them later in the file is no conflict. */
function markWritten(downloaded) {
  for (const [field, { value, seen }] of changes) {
    keep(field, { value, seen: [...new Set([...seen, value])].slice(-20), downloaded });
  }
}

/** The text of feedback.json with the changes in it. Fields that other tools wrote are kept. */
function feedbackText() {
  const reviews = new Map(savedFile.reviews.map((review) => [idOf(review), { ...review, feedback: "", verdicts: [] }]));
  const preferences = [];
  for (const field of writtenFields()) {
    const [kind, id, text] = JSON.parse(field);
    if (kind !== "choice" && !reviews.has(id)) reviews.set(id, { run_id: id, feedback: "", verdicts: [] });
    if (kind === "choice") preferences.push([id, valueOf(field)]);
    else if (kind === "comment") reviews.get(id).feedback = valueOf(field);
    else reviews.get(id).verdicts.push([text, valueOf(field)]);
  }
  const written = [...reviews.values()]
    .filter(({ feedback, verdicts }) => feedback || verdicts.length)
    .map((review) => ({ ...review, verdicts: Object.fromEntries(review.verdicts) }));
  return JSON.stringify({ ...savedFile, reviews: written, preferences: Object.fromEntries(preferences) }, null, 2);
}
