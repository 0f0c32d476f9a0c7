// The scripts of a page are joined into one module, in the order that the page lists them.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

/** Replaces control characters, and those that would reorder the text after them. */
const displayable = (text) => text.replace(/[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, "\ufffd");

/** Makes an element from "tag.class.class". Strings become text nodes, and empty children are dropped. */
function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const child of children.flat(2).filter(Boolean)) element.append(typeof child === "string" ? displayable(child) : child);
  return element;
}

function button(label, onclick, classes = "") {
  return Object.assign(make(`button${classes}`, label), { type: "button", onclick });
}

/** Buttons of which one is pressed. `choose` is called with its position, at once and on each change. */
function switcher(labels, initial, choose) {
  const buttons = labels.map((label, position) => button(label, () => press(position)));
  function press(chosen) {
    buttons.forEach((each, position) => each.setAttribute("aria-pressed", position === chosen));
    choose(chosen);
  }
  press(initial);
  return buttons;
}

/** A `details` element whose body is built when it is first opened. */
function disclosure(summary, body, open = false) {
  const details = make("details", make("summary", summary));
  details.ontoggle = () => details.open && details.children.length === 1 && details.append(make("div", body()));
  details.open = open;
  details.ontoggle();
  return details;
}

/** Shows something over the whole page until it is closed. */
function overlay(title, ...children) {
  const heading = make("div.tools", make("h3", title), button("Close", () => dialog.close()));
  const dialog = make("dialog", heading, ...children);
  dialog.ariaLabel = title;
  dialog.onclose = () => dialog.remove();
  dialog.onclick = ({ target }) => target === dialog && dialog.close();
  document.body.append(dialog);
  dialog.showModal();
}

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
