// A run's answer and files. Each is built when it is first opened.

function sizeOf(bytes) {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

const scrolling = (element) => Object.assign(element, { tabIndex: 0 });
const noteOf = (content) => content?.note && make("p.quiet.small", content.note);
const textView = (content) => [content.text && scrolling(make("pre.content", content.text)), noteOf(content)];

function diffView(text) {
  const tags = { "+": "ins", "-": "del", "@": "span.quiet" };
  return scrolling(make("pre.content.diff", text.split("\n").map((line) => make(tags[line[0]] ?? "span", line))));
}

/** An image that the page had no room for is read from the iteration's folder, if that is beside the page. */
function pictureView({ image, stored }, label) {
  const picture = () => Object.assign(make("img"), { src: image ?? stored, alt: displayable(label) });
  const small = picture();
  const control = button(small, () => overlay(label, picture()), ".picture");
  control.title = "Enlarge";
  small.onerror = () => control.replaceWith(make("p.quiet.small", `${label} could not be shown. It is in the iteration's folder.`));
  return control;
}

function picturesView({ path, pictures }) {
  const figure = ([label, at]) => make("figure", pictureView(data.contents[at], `${path}, ${label}`), make("figcaption", label));
  return make("div.pictures", pictures.map(figure));
}

/** The pages stand beside the text where there is room, and above it where there is not. */
function documentView(file, words) {
  const both = () => make("div.document", file.pictures && picturesView(file), make("div", textView(words)));
  const enlarge = button("Read side by side", () => overlay(file.path, make("div.file", both())));
  return [both(), file.pictures && make("div.tools.wide", enlarge)];
}

function previewView(html, path) {
  const enlarge = button("Enlarge", () => overlay(path, previewFrame(html, path)));
  return [previewFrame(html, path), make("div.tools", enlarge, make("span.quiet.small", "Its scripts run, with no network."))];
}

/** The ways to look at a file or an answer, by name, best first. */
function viewsOf(file) {
  const [content = {}, diff = {}, words] = [file.content, file.diff, file.text].map((at) => data.contents[at]);
  // The only HTML here that a model influenced. It was rendered with raw HTML off, and every address checked.
  const rendered = () => scrolling(Object.assign(make("div.content.rendered"), { innerHTML: displayable(content.html) }));
  const views = {
    Pages: words && (() => documentView(file, words)),
    Picture: !words && file.pictures && (() => picturesView(file)),
    Diff: diff.text && (() => diffView(diff.text)),
    Rendered: content.html && rendered,
    Image: file.is_image && !file.pictures && (() => pictureView(content, file.path)),
    Source: content.text && (() => scrolling(make("pre.content", content.text))),
    Preview: "preview" in file && (() => previewView(data.contents[file.preview].text, file.path)),
  };
  return Object.entries(views).filter(([, view]) => view);
}

function downloadControl(content, path) {
  const name = path.split("/").at(-1);
  const encoded = content.bytes ?? content.image?.split(",")[1];
  if (content.whole) return button("Download", () => download(name, content.text), ".link.download");
  const bytes = () => Uint8Array.from(atob(encoded), (byte) => byte.charCodeAt(0));
  if (encoded) return button("Download", () => download(name, bytes()), ".link.download");
  const title = "It is too large for this page, so this link needs the iteration's folder.";
  return content.stored && Object.assign(make("a.download", "Download"), { href: content.stored, download: name, title });
}

function contentView(file) {
  const [views, shown, content] = [viewsOf(file), make("div"), data.contents[file.content]];
  const show = (position) => shown.replaceChildren(make("div", views[position][1]()));
  const buttons = views.length ? switcher(views.map(([name]) => name), 0, show) : [];
  const tools = buttons.length > 1 && make("div.tools", buttons);
  return make(
    "div.file",
    file.path ? [tools, shown] : [shown, tools],
    file.remarks && make("p.quiet.small", file.remarks),
    file.problems?.map((problem) => make("p.notice.small", problem)),
    [data.contents[file.diff], content].map(noteOf),
    content?.text === "" && content.whole && make("p.quiet.small", "An empty file."),
  );
}

function fileView(name, file, open) {
  const tone = { created: "pass", changed: "undecided", deleted: "fail" }[file.change];
  const size = "size" in file && make("span.quiet.small", ` ${sizeOf(file.size)}`);
  const body = () => {
    if ("content" in file || "diff" in file) return contentView(file);
    const why = file.change === "deleted" ? "Deleted." : "It was too large to keep, or could not be read.";
    return make("p.quiet.small", file.link ? `A link to ${file.link}` : why);
  };
  const saving = "content" in file && downloadControl(data.contents[file.content], file.path);
  const details = disclosure([make("code", name), " ", make(`span.tag.${tone}`, file.change), size, saving], body, open);
  details.dataset.file = file.path;
  return details;
}

/** Files with pictures start open, and so do all of a run's files when it has few. */
function treeView(files, depth = 0, few = files.length <= 3) {
  const branches = new Map();
  const leaves = [];
  for (const file of files) {
    const parts = file.path.split("/");
    if (parts.length === depth + 1) leaves.push(fileView(parts[depth], file, few || "pictures" in file));
    else branches.set(parts[depth], [...(branches.get(parts[depth]) ?? []), file]);
  }
  const folders = [...branches].map(([name, inside]) => {
    const details = make("details", make("summary", make("code", `${name}/`)), treeView(inside, depth + 1, few));
    return Object.assign(details, { open: inside.length <= 12 });
  });
  return make("div.tree", folders, leaves);
}

function resultViews({ answer, files, unlisted }) {
  return [
    files.length > 0 && [make("p.label", "Files"), treeView(files)],
    unlisted && make("p.quiet.small", `And ${unlisted} more, in the run's outputs folder.`),
    make("p.label", "Answer"),
    answer === undefined ? make("p.quiet", "No answer.") : contentView({ content: answer }),
    !files.length && make("p.quiet.small", "No file was created or changed."),
  ].flat();
}
