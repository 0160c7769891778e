// The workbench: sends requests, and draws their answers.

const WAYS = [["free", "use freely"], ["ignored", "ignore"]];
const ORDERED_WAYS = [...WAYS, ["up", "may only raise it"], ["down", "may only lower it"]];

class Bench {
  // `send` takes a request, and gives a promise of its answer.
  constructor(host, send) {
    Object.assign(this, { send, root: host.attachShadow({ mode: "open" }), queue: Promise.resolve() });
    this.root.innerHTML = MARKUP;
    this.waiting = 0;
    this.connect();
    this.ask("show");
  }

  part(id) {
    return this.root.getElementById(id);
  }

  // Requests go one at a time. Each is about the node that is selected when its turn comes.
  ask(what, fields = {}) {
    const { shape } = this;
    this.setWaiting(1);
    this.queue = this.queue.then(async () => {
      const request = { do: what, version: this.tree?.version, node: this.selected, ...fields };
      // The nodes were renumbered after the click, so its number may be another's.
      if (shape !== this.shape) request.node = this.selected;
      const lost = { error: "The workbench has stopped. To go on, open the saved model with --model." };
      const answer = await this.send(request).catch(() => lost);
      // Redrawing under a pressed button would swallow its click.
      if (answer.tree) await this.released;
      try {
        this.draw(answer);
      } catch (error) {
        reportError(error);
      }
      this.setWaiting(-1);
      return answer;
    });
    return this.queue;
  }

  setWaiting(change) {
    this.waiting += change;
    this.part("bench").setAttribute("aria-busy", this.waiting > 0);
  }

  connect() {
    const clicks = {
      undo: () => this.ask("undo"),
      redo: () => this.ask("redo"),
      prune: () => this.ask("prune"),
      "grow-level": () => this.ask("grow", { levels: 1 }),
      "grow-rest": () => this.ask("grow"),
      apply: () => this.editor.apply(),
      back: () => this.closeEditor(),
      "zoom-in": () => this.picture.zoom(1.25),
      "zoom-out": () => this.picture.zoom(0.8),
      fit: () => this.picture.fit(),
      unfold: () => this.picture.foldWhere(() => false),
      "open-columns": () => this.part("columns").showModal(),
      "open-save": () => this.part("take-away").showModal(),
      dismiss: () => this.say(""),
    };
    const changes = {
      size: ({ value }) => this.ask("resize", { leaves: Number(value) }),
      name: ({ value }) => this.ask("name", { text: value }),
      "decided-class": ({ value }) => this.ask("decide", { text: value }),
      "decided-number": ({ value }) => this.ask("decide", { text: value }),
      blanks: ({ value }) => this.editor.change({ blanks: Number(value) }),
      best: ({ value }) => value && this.choose(this.editor.column, Number(value)),
      other: ({ value }) => value && this.choose(Number(value)),
      recount: ({ checked }) => this.ask("recount", { on_all_rows: checked }),
    };
    for (const [id, act] of Object.entries(clicks)) this.part(id).addEventListener("click", act);
    for (const [id, act] of Object.entries(changes)) {
      this.part(id).addEventListener("change", (event) => act(event.target));
    }
    this.part("size").addEventListener("input", ({ target }) => this.showSize(Number(target.value)));
    for (const button of this.root.querySelectorAll("[data-file]")) {
      button.addEventListener("click", () => this.ask("download", { what: button.dataset.file }));
    }
    for (const button of this.root.querySelectorAll("dialog .close")) {
      button.addEventListener("click", () => button.closest("dialog").close());
    }
    this.root.addEventListener("pointerdown", () => {
      this.released = new Promise((resolve) => {
        addEventListener("pointerup", () => setTimeout(resolve), { once: true });
        // An open list of choices sends no pointerup.
        setTimeout(resolve, 500);
      });
    });
    this.root.addEventListener("keydown", (event) => this.onKey(event));
  }

  onKey(event) {
    if (event.target.closest("dialog")) return;
    if (event.key === "Escape" && this.editor) this.closeEditor();
    const isUndo = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z";
    if (!isUndo || event.target.matches("input:not([type=range])")) return;
    event.preventDefault();
    this.ask(event.shiftKey ? "redo" : "undo");
  }

  draw({ tree, node, file, error, notes }) {
    const hadFocus = this.root.activeElement;
    if (tree) this.drawTree(tree);
    if (node) this.drawNode(node);
    else if (error && this.tree) this.drawSettings();
    if (file) download(file);
    this.say(error ?? notes?.join(" ") ?? "", Boolean(error));
    // The control that was used may be gone, or disabled.
    const active = this.root.activeElement;
    if (hadFocus && (!active?.checkVisibility() || active.disabled)) {
      this.picture.nodes.get(this.selected)?.card.focus({ preventScroll: true });
    }
  }

  say(text, isRefusal) {
    const message = this.part("message");
    this.part("message-text").textContent = text;
    message.classList.toggle("refusal", Boolean(isRefusal));
    message.hidden = !text;
    (this.root.querySelector("dialog[open]") ?? this.part("frame")).append(message);
  }

  drawTree(tree) {
    this.tree = tree;
    this.shape = JSON.stringify(tree.picture.nodes.map((node) => node.children));
    this.part("title").textContent = tree.title;
    this.part("about").textContent = tree.about;
    this.part("undo").disabled = !tree.canUndo;
    this.part("redo").disabled = !tree.canRedo;
    this.part("saved").textContent = tree.saved ?? "";
    this.part("recount").closest("label").hidden = !tree.canRecount;
    refill(this.part("scores"), tree.scores.map(scoreTile));
    this.drawGains(tree.gains);
    this.drawPicture(tree);
  }

  drawPicture({ svg, picture }) {
    const before = this.picture;
    const offset = before?.offset();
    // A new element drops the listeners of the last picture.
    const viewport = this.part("viewport").cloneNode();
    viewport.innerHTML = svg;
    this.part("viewport").replaceWith(viewport);
    for (const node of picture.nodes) {
      const old = before?.nodes.get(node.id);
      if (old?.children.length && old.left === node.left) node.folded = old.folded;
    }
    this.picture = new Picture(viewport, picture, (node) => this.select(node.id));
    const { width, height, scale } = this.picture;
    const fits = width * scale <= viewport.offsetWidth && height * scale <= viewport.offsetHeight;
    if (before && !fits) {
      this.picture.scale = Math.min(before.scale, scale);
      this.picture.place(Math.min(offset[0], 0), Math.min(offset[1], 0));
    }
  }

  drawGains({ header, rows, nodes }) {
    const body = rows.map(([rule, ...cells], at) => {
      const button = h("button", { "data-key": `rule${rule}`, "aria-label": `Select rule ${rule}` }, rule);
      const attributes = { "data-rule": rule, title: cells[0], click: () => this.select(nodes[at]) };
      return tableRow("td", [button, ...cells], attributes);
    });
    refill(this.part("gains"), h("thead", {}, tableRow("th", header)), h("tbody", {}, body));
  }

  select(node) {
    return this.ask("select", { node });
  }

  drawNode(node) {
    this.node = node;
    this.selected = node.id;
    this.closeEditor();
    const drawnNode = this.picture.nodes.get(node.id);
    if (drawnNode) {
      for (let above = drawnNode; above; above = above.parent) above.folded = false;
      const offset = this.picture.offset();
      this.picture.restack();
      this.picture.place(...offset);
      this.picture.mark("chosen", [drawnNode]);
      this.picture.bringIntoView([...drawnNode.children, drawnNode]);
    }
    for (const row of this.root.querySelectorAll("[data-rule]")) {
      row.classList.toggle("chosen", row.dataset.rule === String(node.id));
    }
    this.part("heading").textContent = node.heading;
    refill(this.part("rule"), node.rule.map((condition) => h("li", {}, condition)));
    this.part("in-training").textContent = node.training;
    this.part("in-test").textContent = node.test;
    this.part("contradiction").hidden = !node.contradicts;
    this.part("prune").disabled = node.isLeaf;
    this.part("no-candidates").hidden = node.candidates.length > 0;
    refill(this.part("candidates"), node.candidates.map((each) => this.candidate(each)));
    this.drawSettings();
  }

  showSize(leaves) {
    this.part("leaves").value = leaves;
    this.part("leaves-noun").textContent = leaves === 1 ? "leaf" : "leaves";
  }

  // The fields that a refusal must put back.
  drawSettings() {
    const { tree, node } = this;
    Object.assign(this.part("size"), { max: tree.mostLeaves, value: tree.leaves });
    this.showSize(tree.leaves);
    this.part("recount").checked = tree.recounts;
    this.part("name").value = node.name;
    const classes = tree.classes.map((name) => [name, name]);
    refill(this.part("decided-class"), options([["", "as learned"], ...classes], node.decision));
    this.part("decided-class").hidden = !classes.length;
    Object.assign(this.part("decided-number"), { value: node.decision, hidden: classes.length > 0 });
    const names = tree.columns.map((column, at) => [at, column.name]);
    refill(this.part("other"), options([["", "Any column…"], ...names], ""));
    const rows = tree.columns.map(({ name, way, isOrdered }, column) => {
      const change = ({ target }) => this.ask("restrict", { column, way: target.value });
      const attributes = { "data-key": `way${column}`, "aria-label": `Use of ${name}`, change };
      return tableRow("td", [name, h("select", attributes, options(isOrdered ? ORDERED_WAYS : WAYS, way))]);
    });
    const leftOut = tree.leftOut.map(([name, why]) => tableRow("td", [name, `left out: ${why}`]));
    refill(this.part("ways"), rows, leftOut);
  }

  candidate({ column, name, strength, gain, p, branches, more }) {
    const lines = branches.map((cells) => h("span", { class: "branch" }, cells.map((cell) => h("span", {}, cell))));
    const figures = h("small", {}, `gain ${gain}, p ${p}`);
    const attributes = { class: "candidate", "data-column": name, click: () => this.choose(column) };
    return h("button", attributes, h("span", { class: "lead" }, h("b", {}, name), figures, meter(strength)), lines, more);
  }

  async choose(column, branches) {
    const answer = await this.ask("choose", { column, branches });
    if (!answer.chart) return;
    this.editor = new SplitEditor(this, column, answer);
    this.part("best").value = branches ?? "";
    this.part("choices").hidden = true;
    this.part("editor").hidden = false;
    if (!branches) this.part("back").focus({ preventScroll: true });
  }

  closeEditor() {
    const hadFocus = this.part("editor").contains(this.root.activeElement);
    this.editor = null;
    this.part("editor").hidden = true;
    this.part("choices").hidden = false;
    this.part("other").value = "";
    if (hadFocus) this.part("heading").focus({ preventScroll: true });
  }
}

function scoreTile({ name, tables }) {
  const lines = tables.map(([table, now, start]) =>
    h("p", { class: table }, h("span", {}, table), h("b", {}, now), now !== start && h("small", {}, `from ${start}`)),
  );
  return h("div", { class: "score", "data-score": name }, h("h3", {}, name), lines);
}

function download({ name, content }) {
  const bytes = Uint8Array.from(atob(content), (character) => character.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes]));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
