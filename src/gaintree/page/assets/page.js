// Connects the controls. Users' words reach the document only as text nodes.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("page-data").textContent);

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function fillTable(table, [header, ...rows]) {
  const row = (tag, cells) => element("tr", ...cells.map((cell) => element(tag, cell)));
  table.closest(".panel").hidden = !header;
  table.replaceChildren(
    element("thead", row("th", header ?? [])),
    element("tbody", ...rows.map((cells) => row("td", cells))),
  );
}

function showDetails(node) {
  picture.mark("chosen", node ? [node] : []);
  byId("details").hidden = !node;
  if (!node) return;
  byId("details-name").textContent = node.name;
  byId("details-title").textContent = node.title;
  const rule = node.rule.length ? node.rule : ["all rows"];
  byId("details-rule").replaceChildren(...rule.map((condition) => element("li", condition)));
  fillTable(byId("details-counts"), node.counts);
  fillTable(byId("details-splits"), node.splits);
}

function connectPicture() {
  const actions = {
    "zoom-in": () => picture.zoom(1.25),
    "zoom-out": () => picture.zoom(0.8),
    fit: () => picture.fit(),
    unfold: () => picture.foldWhere(() => false),
    fold: () => picture.foldWhere((node) => node.id > 0),
    "close-details": () => showDetails(null),
    save() {
      const link = element("a");
      link.href = URL.createObjectURL(picture.toFile());
      link.download = "tree.svg";
      link.click();
    },
  };
  for (const [id, act] of Object.entries(actions)) byId(id)?.addEventListener("click", act);
  document.addEventListener("keydown", (event) => event.key === "Escape" && showDetails(null));
}

// A link never changes the address, which inside a notebook's frame would be the notebook's.
function connectLinks() {
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link) return;
    event.preventDefault();
    const node = picture.nodes.get(Number(link.dataset.rule));
    if (!node) return byId(link.getAttribute("href").slice(1)).scrollIntoView();
    picture.reveal(node);
    showDetails(node);
    node.group.scrollIntoView({ block: "center", inline: "center" });
  });
}

function connectSorting(table) {
  for (const header of table.tHead.rows[0].cells) {
    header.querySelector("button")?.addEventListener("click", () => {
      const sign = header.ariaSort === "descending" ? 1 : -1;
      const key = (row) => Number(row.cells[header.cellIndex].dataset.key);
      table.tBodies[0].append(...[...table.tBodies[0].rows].sort((a, b) => sign * (key(a) - key(b))));
      for (const each of header.parentNode.cells) each.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    });
  }
}

function valueOf(field) {
  if (field.tagName === "SELECT") return field.value === "" ? NaN : Number(field.value);
  const millisecondsPerUnit = { date: 86400000, "datetime-local": 1000 };
  return field.valueAsNumber / (millisecondsPerUnit[field.type] ?? 1);
}

function describeEnds(ends) {
  if (ends.length > 1) return `A blank spreads this case over ${ends.length} branches, by their rows.`;
  const [end] = ends;
  if (data.routing.nChildren[end]) return `No branch of node ${end} fits, so the case stops there.`;
  const drawn = picture.nodes.get(end);
  return `Rule ${end} applies${drawn ? `. In training: ${drawn.title}` : ""}.`;
}

function predictCase(fields) {
  const unreadable = fields.find((field) => field.validity.badInput);
  byId("answer").hidden = Boolean(unreadable);
  if (unreadable) {
    byId("reason").textContent = `Finish or clear ${unreadable.labels[0].firstChild.textContent}.`;
    return picture.light([]);
  }
  const values = new Map(fields.map((field) => [Number(field.dataset.column), valueOf(field)]));
  const { probabilities, prediction, visited, ends } = route(data.routing, values);
  byId("prediction").textContent = data.classes[prediction];
  byId("reason").textContent = describeEnds(ends);
  const ranked = [...probabilities.keys()].sort((a, b) => probabilities[b] - probabilities[a]);
  [...byId("chances").children].forEach((item, label) => {
    const figure = item.querySelector("data");
    figure.value = probabilities[label];
    figure.textContent = `${(100 * probabilities[label]).toFixed(1)}%`;
    item.style.order = ranked.indexOf(label);
    item.hidden = ranked.indexOf(label) >= 4 && label !== prediction;
  });
  const path = visited.map((id) => picture.nodes.get(id)).filter(Boolean);
  picture.reveal(ends.length === 1 ? path.at(-1) : null);
  picture.light(path);
  picture.centre(path.findLast((node) => node.visible));
}

function connectForm(form) {
  const fields = [...form.querySelectorAll("[data-column]")];
  const update = () => {
    if (byId("case").open) return predictCase(fields);
    picture.reveal(null);
    picture.light([]);
  };
  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  byId("case").addEventListener("toggle", update);
}

document.documentElement.classList.add("scripted");
const picture = new Picture(byId("viewport"), data.picture, showDetails);
connectPicture();
connectLinks();
connectSorting(byId("rule-table"));
if (data.routing) connectForm(byId("case-form"));
