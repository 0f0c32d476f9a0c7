// A run's answer and files. Each is built when it is first opened.

function sizeOf(bytes) {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

function diffView(text) {
  const tags = { "+": "ins", "-": "del", "@": "span.quiet" };
  return make("pre.content.diff", text.split("\n").map((line) => make(tags[line[0]] ?? "span", line)));
}

/** `where` is the path of the whole thing, which is given whenever part of it was left out. */
function contentView(content, diff, where) {
  const views = [];
  if (diff?.text) views.push(["Diff", () => diffView(diff.text)]);
  // The only HTML here that a model influenced. It was rendered with raw HTML off, and every address checked.
  if (content?.html) views.push(["Rendered", () => Object.assign(make("div.content.rendered"), { innerHTML: content.html })]);
  if (content?.image) views.push(["Image", () => make("div.content", Object.assign(make("img"), { src: content.image, alt: where }))]);
  if (content?.text) views.push(["Source", () => make("pre.content", content.text)]);
  const shown = make("div");
  const show = (position) => shown.replaceChildren(Object.assign(views[position][1](), { tabIndex: 0 }));
  const buttons = views.length ? switcher(views.map(([name]) => name), 0, show) : [];
  const notes = [...new Set([diff?.note, content?.note].filter(Boolean))];
  return make(
    "div.tree",
    shown,
    buttons.length > 1 && make("div.tools", buttons),
    notes.length && make("p.quiet.small", notes.join(" "), content && [" See ", make("code", where), "."]),
    content?.text === "" && make("p.quiet.small", "An empty file."),
  );
}

function fileView(name, file, folder, open) {
  const tone = { created: "pass", changed: "undecided", deleted: "fail" }[file.change];
  const size = "size" in file && make("span.quiet.small", ` ${sizeOf(file.size)}`);
  const details = make("details", make("summary", make("code", name), " ", make(`span.tag.${tone}`, file.change), size));
  const fill = () => {
    if (details.children.length > 1) return;
    if ("content" in file || "diff" in file) {
      details.append(contentView(data.contents[file.content], data.contents[file.diff], `${folder}/${file.path}`));
    } else {
      const why = file.change === "deleted" ? "Deleted." : "It was too large to keep, or could not be read.";
      details.append(make("p.quiet.small", file.link ? `A link to ${file.link}` : why));
    }
  };
  details.ontoggle = fill;
  details.open = open;
  if (open) fill();
  return details;
}

function treeView(files, folder, depth = 0, open = files.length <= 3) {
  const branches = new Map();
  const leaves = [];
  for (const file of files) {
    const parts = file.path.split("/");
    if (parts.length === depth + 1) leaves.push(fileView(parts[depth], file, folder, open));
    else branches.set(parts[depth], [...(branches.get(parts[depth]) ?? []), file]);
  }
  const folders = [...branches].map(([name, inside]) => {
    const details = make("details", make("summary", make("code", `${name}/`)), treeView(inside, folder, depth + 1, open));
    return Object.assign(details, { open: inside.length <= 12 });
  });
  return make("div.tree", folders, leaves);
}

function outputViews({ folder, answer, files, unlisted, note }) {
  if (note) return [make("p.quiet", note)];
  return [
    answer && make("p.label", "Answer"),
    answer && contentView(data.contents[answer], null, `${folder}/`),
    make("p.label", "Files"),
    files.length ? treeView(files, folder) : make("p.quiet", "No file was created or changed."),
    unlisted && make("p.quiet.small", `And ${unlisted} more, in `, make("code", folder), "."),
  ];
}
