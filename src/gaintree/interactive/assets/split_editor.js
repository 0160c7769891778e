// Draws up a split on one column. Nothing changes in the tree until it is applied.

const OWN_BRANCH = -1;

class SplitEditor {
  constructor(bench, column, { chart, preview }) {
    Object.assign(this, { bench, column, data: chart, latest: 0 });
    bench.part("column-name").textContent = chart.column;
    bench.part("chart-key").hidden = chart.isGrouped;
    this.chart = chart.isGrouped ? null : new Chart(chart, (cut, text) => this.setCut(cut, text));
    refill(bench.part("plot"), this.chart ? [this.chart.svg] : []);
    this.show(preview);
  }

  // Only the answer to the latest change is shown.
  async change(changes) {
    this.draft = { ...this.draft, ...changes };
    const turn = ++this.latest;
    const { preview } = await this.bench.ask("preview", { column: this.column, draft: this.draft });
    if (preview && turn === this.latest && this.bench.editor === this) this.show(preview);
  }

  apply() {
    return this.bench.ask("split", { column: this.column, draft: this.draft });
  }

  setCut(cut, text) {
    this.change({ cuts: this.draft.cuts.with(cut, text) });
  }

  // Blanks stay with their band, though its number changes.
  addCut() {
    const { cuts, blanks } = this.draft;
    const place = this.chart.freePlace();
    const band = this.chart.places.filter((each) => each < place).length;
    this.change({ cuts: [...cuts, this.data.stops[place - 1]], blanks: blanks + (band < blanks) });
  }

  removeCut(cut) {
    const { cuts, blanks } = this.draft;
    this.change({ cuts: cuts.toSpliced(cut, 1), blanks: blanks - (cut < blanks) });
  }

  show({ draft, places, branches }) {
    const { bench, data } = this;
    this.draft = draft;
    this.chart?.showCuts(places, draft.cuts);
    refill(bench.part("parts"), data.isGrouped ? this.levels() : this.cuts());

    const count = draft.cuts.length + draft.groups.length + 1;
    const choices = Array.from({ length: count }, (_, at) => [at, `branch ${at + 1}`]);
    if (data.hasBlanks) choices.push([OWN_BRANCH, "their own branch"]);
    refill(bench.part("blanks"), options(choices, draft.blanks));

    const value = bench.node.valueName;
    const header = ["", "Branch", "Rows", value, "Test rows", `Test ${value}`];
    const rows = branches.map((cells, at) => tableRow("td", [String(at + 1), ...cells]));
    const head = h("thead", {}, tableRow("th", header.slice(0, branches[0].length + 1)));
    refill(bench.part("branches"), head, h("tbody", {}, rows));
  }

  cuts() {
    const { cuts } = this.draft;
    const fields = cuts.map((text, cut) => {
      const field = h("input", {
        value: text,
        size: Math.max(4, text.length),
        "data-key": `cut${cut}`,
        "aria-label": `Value of cut ${cut + 1}`,
        change: (event) => this.setCut(cut, event.target.value),
      });
      const remove = () => this.removeCut(cut);
      const button = { "data-key": `remove${cut}`, "aria-label": `Remove cut ${cut + 1}`, click: remove };
      return h("span", { class: "field" }, field, h("button", button, "×"));
    });
    const add = () => this.addCut();
    const adder = { "data-key": "add-cut", disabled: !this.data.stops.length, click: add };
    return [h("div", { class: "row" }, "Cut at", fields, h("button", adder, "Add a cut"))];
  }

  levels() {
    const { groups } = this.draft;
    const choices = [...groups, null].map((_, at) => [at, `branch ${at + 1}`]);
    choices.push([groups.length + 1, "a new branch"]);
    const rows = this.data.bars.map((bar) => {
      const own = groups.findIndex((group) => group.includes(bar.level));
      const attributes = {
        "data-key": `level${bar.level}`,
        "aria-label": `Branch of ${bar.label}`,
        disabled: bar.level < 0,
        change: (event) => this.move(bar.level, Number(event.target.value)),
      };
      const select = h("select", attributes, options(choices, own < 0 ? groups.length : own));
      return tableRow("td", [bar.label, bar.rows, [meter(bar.place ?? 0), bar.value], select]);
    });
    const head = h("thead", {}, tableRow("th", ["Value", "Rows", this.bench.node.valueName, "Goes to"]));
    return [h("table", { id: "levels" }, head, h("tbody", {}, rows))];
  }

  // The last branch lists nothing: it takes whatever the others leave.
  move(level, branch) {
    const groups = this.draft.groups.map((group) => group.filter((each) => each !== level));
    if (branch < groups.length) groups[branch].push(level);
    let { blanks } = this.draft;
    if (branch > groups.length) {
      if (blanks === groups.length) blanks += 1;
      groups.push([level]);
    }
    this.change({ groups, blanks });
  }
}

function meter(share) {
  return h("span", { class: "meter" }, h("span", { style: `width: ${100 * share}%` }));
}
