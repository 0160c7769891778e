// Makes elements. Users' words reach the document only as text nodes and attribute values.

function filled(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value !== false) made.setAttribute(name, value === true ? "" : value);
  }
  made.append(...children.flat().filter((child) => child || child === 0));
  return made;
}

function h(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function drawn(tag, attributes, ...children) {
  return filled(document.createElementNS(SVG, tag), attributes, children);
}

function tableRow(tag, cells, attributes = {}) {
  return h("tr", attributes, cells.map((cell) => h(tag, {}, cell)));
}

function options(choices, chosen) {
  return choices.map(([value, text]) => h("option", { value: String(value), selected: value === chosen }, text));
}

// Replaces an element's children, and gives the focus to the one that takes the place of its holder.
function refill(parent, ...children) {
  const active = parent.getRootNode().activeElement;
  const key = parent.contains(active) && active.dataset.key;
  parent.replaceChildren(...children.flat());
  if (key) parent.querySelector(`[data-key="${key}"]`)?.focus({ preventScroll: true });
}
