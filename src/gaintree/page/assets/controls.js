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
  byId("details-title").textContent = node.now ? `Training: ${node.title}` : node.title;
  byId("details-now").textContent = node.now;
  const rule = node.rule.length ? node.rule : ["all rows"];
  byId("details-rule").replaceChildren(...rule.map((condition) => element("li", condition)));
  fillTable(byId("details-counts"), node.counts);
  fillTable(byId("details-splits"), node.splits);
  picture.bringIntoView([node]);
}

function closeDetails() {
  if (byId("details").contains(document.activeElement)) {
    document.querySelector(".chosen [data-part=card]").focus({ preventScroll: true });
  }
  showDetails(null);
}

function connectPicture() {
  const actions = {
    "zoom-in": () => picture.zoom(1.25),
    "zoom-out": () => picture.zoom(0.8),
    fit: () => picture.fit(),
    unfold: () => picture.foldWhere(() => false),
    fold: () => picture.foldWhere((node) => node.id > 0),
    "close-details": closeDetails,
    save() {
      const link = element("a");
      link.href = URL.createObjectURL(picture.toFile());
      link.download = `${document.title}.svg`;
      link.click();
    },
  };
  for (const [id, act] of Object.entries(actions)) byId(id)?.addEventListener("click", act);
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    if (!byId("details").hidden) closeDetails();
    else if (byId("case")?.hidden === false) byId("try").click();
  });
}

function follow(link) {
  const node = picture.nodes.get(Number(link.dataset.rule));
  const target = byId(node ? "frame" : link.getAttribute("href").slice(1));
  target.scrollIntoView();
  if (node) {
    picture.reveal(node);
    showDetails(node);
  }
  (node?.card ?? target).focus({ preventScroll: true });
}

// A link adds to the history but keeps the address, which in a notebook's frame is the notebook's.
function connectLinks() {
  const links = [...document.querySelectorAll("a[href^='#']")];
  links.forEach((link, index) =>
    link.addEventListener("click", (event) => {
      event.preventDefault();
      history.replaceState({ left: index }, "");
      history.pushState({ followed: index }, "");
      follow(link);
    }),
  );
  addEventListener("popstate", ({ state }) => {
    if (state) "left" in state ? links[state.left].focus() : follow(links[state.followed]);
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

document.documentElement.classList.add("scripted");
const picture = new Picture(byId("viewport"), data.picture, showDetails);
connectPicture();
connectLinks();
connectSorting(byId("rule-table"));
if (data.routing) connectForm(byId("case-form"));
