// The scripts of a page are joined into one module, in the order that the page lists them.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

/** Makes an element from "tag.class.class". Strings become text nodes, and empty children are dropped. */
function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  element.append(...children.flat().filter(Boolean));
  return element;
}

function button(label, onclick) {
  return Object.assign(make("button", label), { type: "button", onclick });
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
