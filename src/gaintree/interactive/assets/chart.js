// A column's rows and rate by value, with a handle for each cut.

const PLOT = { left: 42, width: 330, top: 16, height: 104 };

class Chart {
  // onMove gets the number of a cut and its new text.
  constructor(data, onMove) {
    Object.assign(this, { data, onMove, step: PLOT.width / data.bars.length });
    this.handles = drawn("g", {});
    const parts = [...this.bars(), ...this.rates(), ...this.labels(), this.handles];
    this.svg = drawn("svg", { id: "chart", viewBox: "0 0 380 140" }, parts);
    this.svg.addEventListener("pointermove", (event) => this.drag(event));
    this.svg.addEventListener("lostpointercapture", () => (this.dragged = undefined));
  }

  x(place) {
    return PLOT.left + place * this.step;
  }

  y(share) {
    return PLOT.top + (1 - share) * PLOT.height;
  }

  bars() {
    return this.data.bars.map((bar, at) => {
      const box = { x: this.x(at) + 0.5, y: this.y(bar.height), height: bar.height * PLOT.height };
      const tip = drawn("title", {}, `${bar.label}: ${bar.rows} rows, ${bar.value}`);
      return drawn("rect", { class: "bar", width: Math.max(this.step - 1, 0.5), ...box }, tip);
    });
  }

  rates() {
    const points = this.data.bars.flatMap((bar, at) =>
      bar.place === null ? [] : [[this.x(at + 0.5), this.y(bar.place)]],
    );
    const dots = points.map(([cx, cy]) => drawn("circle", { cx, cy, r: 2.5 }));
    return [drawn("polyline", { points: points.join(" ") }), ...dots];
  }

  labels() {
    const { scale, stops } = this.data;
    const side = scale.map((text, share) =>
      drawn("text", { class: "scale", x: PLOT.left - 4, y: this.y(share) + 4 }, text),
    );
    const widest = 7 * Math.max(3, ...stops.map((text) => text.length)) + 12;
    const every = Math.ceil(widest / this.step);
    const below = stops.map((text, at) =>
      at % every === every >> 1 ? drawn("text", { x: this.x(at + 1), y: 135 }, text) : null,
    );
    return [...side, ...below];
  }

  showCuts(places, texts) {
    this.places = places;
    const handles = places.map((place, cut) => {
      const attributes = {
        class: "cut",
        transform: `translate(${this.x(place)} 0)`,
        role: "slider",
        tabindex: 0,
        "data-key": `handle${cut}`,
        "aria-label": `Cut ${cut + 1}`,
        "aria-valuenow": place,
        "aria-valuetext": texts[cut],
        pointerdown: (event) => {
          this.dragged = cut;
          this.svg.setPointerCapture(event.pointerId);
        },
        keydown: (event) => this.nudge(event, cut),
      };
      const reach = drawn("rect", { x: -8, width: 16, height: this.y(0) });
      const line = drawn("path", { d: `M0 8V${this.y(0)}` });
      return drawn("g", attributes, reach, line, drawn("circle", { cy: 8, r: 6 }));
    });
    refill(this.handles, handles);
  }

  drag(event) {
    if (this.dragged === undefined) return;
    const point = new DOMPoint(event.clientX, event.clientY);
    const { x } = point.matrixTransform(this.svg.getScreenCTM().inverse());
    this.moveTo(this.dragged, Math.round((x - PLOT.left) / this.step));
  }

  nudge(event, cut) {
    const place = this.places[cut];
    const wanted = { ArrowLeft: Math.ceil(place) - 1, ArrowRight: Math.floor(place) + 1 }[event.key];
    if (wanted === undefined) return;
    event.preventDefault();
    this.moveTo(cut, wanted);
  }

  // A cut stays at the edge of a bar, and between its neighbours.
  moveTo(cut, wanted) {
    const lowest = Math.floor(this.places[cut - 1] ?? 0) + 1;
    const highest = Math.ceil(this.places[cut + 1] ?? this.data.stops.length + 1) - 1;
    const place = Math.max(lowest, Math.min(highest, wanted));
    if (lowest > highest || place === this.places[cut]) return;
    this.places[cut] = place;
    this.onMove(cut, this.data.stops[place - 1]);
  }

  // The edge that lies furthest from any cut.
  freePlace() {
    const taken = [0, ...this.places, this.data.bars.length];
    const room = this.data.stops.map((_, at) => Math.min(...taken.map((each) => Math.abs(each - at - 1))));
    return room.indexOf(Math.max(...room)) + 1;
  }
}
