// Folds, zooms and pans the picture. Widths, heights and every x come from export/svg/layout.py;
// folding only restacks the rows.

const SVG = "http://www.w3.org/2000/svg";
const SMALLEST_LEGIBLE_SCALE = 0.8;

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
      node.card = group.querySelector("[data-part=card]");
      node.more = group.querySelector("[data-part=more]");
      node.children = node.children.map((id) => Object.assign(this.nodes.get(id), { parent: node }));
      this.asButton(node, node.card, () => onChoose(node));
      group.querySelector("[data-part=label]")?.addEventListener("click", () => onChoose(node));
      if (node.children.length) this.addToggle(node);
    }
    this.restack();
    this.fit();
    this.listenForPanAndZoom();
  }

  asButton(node, element, act) {
    element.setAttribute("role", "button");
    element.setAttribute("tabindex", "0");
    element.addEventListener("click", act);
    element.addEventListener("keyup", (event) => event.key === "Tab" && this.bringIntoView([node]));
    element.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      act();
    });
  }

  addToggle(node) {
    node.toggle = document.createElementNS(SVG, "g");
    node.toggle.dataset.part = "toggle";
    node.toggle.setAttribute("transform", `translate(${node.width + 5} 0)`);
    node.toggle.setAttribute("aria-label", `Branches of node ${node.id}`);
    node.toggle.innerHTML = '<circle r="15" class="reach"/><circle r="9"/><path d="M-4 0h8"/><path d="M0-4v8"/>';
    this.asButton(node, node.toggle, () => {
      const [[x, y], before] = [this.offset(), node.y];
      node.folded = !node.folded;
      this.restack();
      this.place(x, y + (before - node.y) * this.scale);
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
  }

  foldWhere(test) {
    for (const node of this.data.nodes) node.folded = test(node);
    this.revealed = [];
    this.restack();
    this.fit();
  }

  // Unfolds the way to a node, and folds again what the last call unfolded.
  reveal(node) {
    const offset = this.offset();
    for (const each of this.revealed.splice(0)) each.folded = true;
    for (let above = node?.parent; above; above = above.parent) {
      if (above.folded) this.revealed.push(above);
      above.folded = false;
    }
    this.restack();
    this.place(...offset);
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

  // Where the picture's top left corner is in the viewport.
  offset() {
    const { viewport, svg } = this;
    const [left, top] = [svg.style.paddingLeft, svg.style.paddingTop].map(parseFloat);
    return [left - viewport.scrollLeft, top - viewport.scrollTop];
  }

  // Puts that corner anywhere. Padding makes up for what scrolling cannot reach.
  place(x, y) {
    const { viewport, svg } = this;
    const [width, height] = [this.width * this.scale, this.height * this.scale];
    const right = x < 0 ? viewport.clientWidth - x - width : 0;
    const bottom = y < 0 ? viewport.clientHeight - y - height : 0;
    svg.style.width = `${width}px`;
    svg.style.padding = [y, right, bottom, x].map((side) => `${Math.max(0, side)}px`).join(" ");
    viewport.scrollTo(-x, -y);
  }

  // Pans as little as shows these nodes. If they do not all fit, the later ones win.
  bringIntoView(nodes) {
    const { viewport, scale } = this;
    const { margin, headerHeight } = this.data;
    const within = (at, start, size, room) =>
      Math.max(-start * scale, Math.min(at, room - (start + size + 2 * margin) * scale));
    let [x, y] = this.offset();
    for (const node of nodes) {
      x = within(x, node.left, node.width, viewport.clientWidth);
      y = within(y, headerHeight + node.y - node.height / 2, node.height, viewport.clientHeight);
    }
    this.place(x, y);
  }

  // Shows all that fits at a legible size, and the root in any case.
  fit() {
    const { offsetWidth: width, offsetHeight: height } = this.viewport;
    const whole = Math.min(1.1, (width - 1) / this.width, (height - 1) / this.height);
    this.scale = Math.max(SMALLEST_LEGIBLE_SCALE, whole);
    const spare = [width - this.width * this.scale, height - this.height * this.scale];
    this.place(...spare.map((room) => Math.max(0, room / 2)));
    this.bringIntoView([...this.data.nodes[0].children.filter((n) => n.visible), this.data.nodes[0]]);
  }

  // Keeps the point (x, y) of the viewport still.
  zoom(factor, x = this.viewport.clientWidth / 2, y = this.viewport.clientHeight / 2) {
    const [[left, top], before] = [this.offset(), this.scale];
    this.scale = Math.min(3, Math.max(0.02, before * factor));
    const growth = this.scale / before;
    this.place(x - (x - left) * growth, y - (y - top) * growth);
  }

  listenForPanAndZoom() {
    const { viewport } = this;
    let dragged = 0;
    viewport.addEventListener("pointerdown", () => (dragged = 0));
    viewport.addEventListener("pointermove", (event) => {
      if (event.pointerType !== "mouse" || event.buttons !== 1) return;
      dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
      const [x, y] = this.offset();
      this.place(x + event.movementX, y + event.movementY);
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
  const course = node.edge.getAttribute("d").split(" "); // M x y C x y x y x y
  course[2] = course[5] = node.parent.y;
  course[7] = course[9] = node.y;
  node.edge.setAttribute("d", course.join(" "));
}

function show(element, visible) {
  if (visible) element?.removeAttribute("display");
  else element?.setAttribute("display", "none");
}
