// Folds, zooms and pans the picture. Widths, heights and every x come from export/layout.py;
// folding only restacks the rows.

const SVG = "http://www.w3.org/2000/svg";
// A phone has to pan in any case, so it may as well have larger text.
const SMALLEST_LEGIBLE_SCALE = innerWidth < 640 ? 0.8 : 0.55;

class Picture {
  constructor(viewport, data, onChoose) {
    Object.assign(this, { viewport, data, svg: viewport.querySelector("svg"), scale: 1 });
    this.revealed = [];
    this.nodes = new Map(data.nodes.map((node) => [node.id, node]));
    for (const edge of this.svg.querySelectorAll("[data-edge]")) {
      this.nodes.get(Number(edge.dataset.edge)).edge = edge;
    }
    for (const group of this.svg.querySelectorAll("[data-node]")) {
      const node = this.nodes.get(Number(group.dataset.node));
      node.group = group;
      node.more = group.querySelector("[data-part=more]");
      node.children = node.children.map((id) => Object.assign(this.nodes.get(id), { parent: node }));
      asButton(group.querySelector("[data-part=card]"), () => onChoose(node));
      if (node.children.length) this.addToggle(node);
    }
    this.refit();
    this.listenForPanAndZoom();
  }

  addToggle(node) {
    node.toggle = document.createElementNS(SVG, "g");
    node.toggle.dataset.part = "toggle";
    node.toggle.setAttribute("transform", `translate(${node.width} 0)`);
    node.toggle.setAttribute("aria-label", `Branches of node ${node.id}`);
    node.toggle.innerHTML = '<circle r="8"/><path d="M-4 0h8"/><path d="M0-4v8"/>';
    asButton(node.toggle, () => {
      const before = node.y;
      node.folded = !node.folded;
      this.restack();
      this.viewport.scrollTop += (node.y - before) * this.scale;
      if (!node.folded) node.children[0].group.scrollIntoView({ block: "nearest", inline: "nearest" });
    });
    node.group.append(node.toggle);
  }

  restack() {
    const { nodes, rowGap, margin, headerWidth, headerHeight } = this.data;
    const isOpen = (node) => node.children.length > 0 && !node.folded;
    let top = 0;
    let right = headerWidth;
    for (const node of nodes) {
      node.visible = !node.parent || (node.parent.visible && !node.parent.folded);
      if (node.visible) right = Math.max(right, node.right);
      if (node.visible && !isOpen(node)) {
        node.y = top + node.height / 2;
        top += node.height + rowGap;
      }
    }
    for (const node of [...nodes].reverse()) {
      if (node.visible && isOpen(node)) node.y = (node.children[0].y + node.children.at(-1).y) / 2;
    }
    for (const node of nodes) {
      show(node.group, node.visible);
      show(node.edge, node.visible);
      show(node.more, !isOpen(node));
      node.toggle?.setAttribute("aria-expanded", isOpen(node));
      if (node.visible) move(node);
    }
    this.width = right + 2 * margin;
    this.height = headerHeight + top - rowGap + 2 * margin;
    this.svg.setAttribute("viewBox", `0 0 ${this.width} ${this.height}`);
    this.svg.setAttribute("width", this.width);
    this.svg.setAttribute("height", this.height);
    this.resize(this.scale);
  }

  foldWhere(test) {
    for (const node of this.data.nodes) node.folded = test(node);
    this.revealed = [];
    this.zoomed = false;
    this.refit();
  }

  // Unfolds the way to a node, and folds again what the last call unfolded.
  reveal(node) {
    for (const each of this.revealed.splice(0)) each.folded = true;
    for (let above = node?.parent; above; above = above.parent) {
      if (above.folded) this.revealed.push(above);
      above.folded = false;
    }
    this.refit();
  }

  // After a change of shape, unless the reader has chosen a zoom.
  refit() {
    this.restack();
    if (!this.zoomed) this.fit(SMALLEST_LEGIBLE_SCALE);
  }

  // Marks these nodes and the edges into them with a class, and no others.
  mark(name, marked) {
    const wanted = new Set(marked);
    for (const node of this.data.nodes) {
      node.group.classList.toggle(name, wanted.has(node));
      node.edge?.classList.toggle(name, wanted.has(node));
    }
  }

  light(path) {
    this.svg.classList.toggle("tracing", path.length > 0);
    this.mark("lit", path);
    for (const { edge } of path) edge?.parentNode.append(edge); // over its siblings
  }

  // Scrolls the picture, but not the page, to put a node in the middle.
  centre(node) {
    const { viewport, scale, data } = this;
    viewport.scrollLeft = (data.margin + node.left + node.width / 2) * scale - viewport.clientWidth / 2;
    viewport.scrollTop = (data.margin + data.headerHeight + node.y) * scale - viewport.clientHeight / 2;
  }

  resize(scale) {
    this.scale = scale;
    this.svg.style.width = `${this.width * scale}px`;
  }

  fit(smallest = 0) {
    this.zoomed = false;
    this.resize(Math.max(smallest, Math.min(1, this.viewport.clientWidth / this.width)));
    this.centre(this.data.nodes[0]);
  }

  // Keeps the point (x, y) of the viewport still.
  zoom(factor, x = this.viewport.clientWidth / 2, y = this.viewport.clientHeight / 2) {
    const { scrollLeft, scrollTop } = this.viewport;
    const before = this.scale;
    this.zoomed = true;
    this.resize(Math.min(3, Math.max(0.02, before * factor)));
    const growth = this.scale / before;
    this.viewport.scrollTo((scrollLeft + x) * growth - x, (scrollTop + y) * growth - y);
  }

  listenForPanAndZoom() {
    const { viewport } = this;
    let dragged = 0;
    viewport.addEventListener("pointerdown", () => (dragged = 0));
    viewport.addEventListener("pointermove", (event) => {
      if (event.pointerType !== "mouse" || event.buttons !== 1) return;
      dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
      viewport.scrollBy(-event.movementX, -event.movementY);
    });
    viewport.addEventListener("click", (event) => dragged > 5 && event.stopPropagation(), true);
    viewport.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      const box = viewport.getBoundingClientRect();
      this.zoom(Math.exp(-event.deltaY / 400), event.clientX - box.left, event.clientY - box.top);
    });
  }

  // The picture as it is now folded, as a file of its own.
  toFile() {
    const copy = this.svg.cloneNode(true);
    for (const each of copy.querySelectorAll("[display=none], [data-part=toggle]")) each.remove();
    for (const each of [copy, ...copy.querySelectorAll("[class], [tabindex]")]) {
      for (const name of ["class", "style", "tabindex", "role"]) each.removeAttribute(name);
    }
    return new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" });
  }
}

function move(node) {
  node.group.setAttribute("transform", `translate(${node.left} ${node.y})`);
  if (!node.edge) return;
  const course = node.edge.getAttribute("d").split(" "); // M x y C x y x y x y H x
  course[2] = course[5] = node.parent.y;
  course[7] = course[9] = node.y;
  node.edge.setAttribute("d", course.join(" "));
}

function show(element, visible) {
  if (visible) element?.removeAttribute("display");
  else element?.setAttribute("display", "none");
}

function asButton(element, act) {
  element.setAttribute("role", "button");
  element.setAttribute("tabindex", "0");
  element.addEventListener("click", act);
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    act();
  });
}
