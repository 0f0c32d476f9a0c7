// Gets the draft into feedback.json: through the server of `report --open`, or else as a download.

const [served, secret] = (location.protocol === "http:" && location.pathname.match(/^\/([\w-]{32})\/(iteration-\d+\/)?$/)) || [];
let version = null;
let syncing = false;

function tell(message, seconds) {
  clearTimeout(tell.timer);
  byId("status").textContent = message;
  if (seconds) tell.timer = setTimeout(() => tell(""), seconds * 1000);
}

async function ask(options) {
  const response = await fetch("feedback", options);
  if (response.status === 412) return ask();
  if (!response.ok) throw new Error(await response.text());
  version = response.headers.get("ETag");
  setSaved(await response.json());
  for (const [field, { value }] of changes) if (value === savedValue(field)) keep(field, null);
}

/** Sends the changes until none is left. If the file changed meanwhile, `ask` merges it and the loop tries again. */
async function sync(refresh) {
  if (syncing) return;
  syncing = true;
  try {
    if (refresh || !version) await ask();
    while (changes.size) {
      markWritten(false);
      await ask({ method: "PUT", headers: { "If-Match": version }, body: feedbackText() });
      tell("Saved to feedback.json.", 2);
    }
    byId("save").hidden = true;
  } catch (error) {
    const why = error instanceof TypeError ? "skill-eval is no longer serving this page." : error.message;
    if (changes.size) tell(`Not saved: ${why} "Save feedback" downloads your changes.`);
    byId("save").hidden = !changes.size;
  }
  syncing = false;
}

function download(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(make("a"), { href, download: name }).click();
}

function saveAsDownload() {
  if (!served) refreshDraft();
  markWritten(true);
  download("feedback.json", feedbackText());
  tell("Move the downloaded feedback.json into the iteration's folder, beside report.html.", 8);
}

/** Adds a file's feedback to what the page has. Where both have a verdict, the page's stays. */
async function mergeFile(file) {
  try {
    const fields = fieldsOf(JSON.parse(await file.text()));
    const wanted = (field) => (JSON.parse(field)[0] === "verdict" ? "boolean" : "string");
    if ([...fields].some(([field, value]) => typeof value !== wanted(field))) throw new TypeError();
    for (const [field, theirs] of fields) {
      setField(field, isComment(field) ? bothComments(theirs, valueOf(field)) : (valueOf(field) ?? theirs));
    }
    tell(`Merged ${file.name}.`, 4);
  } catch {
    tell(`${file.name} is not a feedback file, so nothing was merged.`, 8);
  }
}

function refreshDraft() {
  readDraft();
  setSaved(savedFile);
  byId("save").hidden = !(changes.size || savedFields.size);
}

const unsaved = () => [...changes.values()].some(({ downloaded }) => !downloaded && (served || !draftIsKept));

byId("save").onclick = saveAsDownload;
byId("merge").onclick = () => byId("merged").click();
byId("merged").onchange = async ({ target }) => {
  for (const file of target.files) await mergeFile(file);
  target.value = "";
};
byId(served ? "as-file" : "as-served").hidden = true;
addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());
document.addEventListener("edited", () => (served ? sync() : (byId("save").hidden = false)));
addEventListener(served ? "focus" : "storage", () => (served ? sync(true) : refreshDraft()));
if (served) {
  for (const link of document.querySelectorAll("[data-iteration]")) link.setAttribute("href", `/${secret}/iteration-${link.dataset.iteration}/`);
  readDraft();
  sync(true);
} else {
  refreshDraft();
}
