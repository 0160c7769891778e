// Try a case: reads the fields as `predict` reads cells, and words the answer.

const CURRENCY = /(?:US|HK|NT|[RAC])?\p{Sc}|[元円]|USD|EUR|GBP|CHF|CNY|RMB|JPY|INR|CAD|AUD|kr|zł/u;

// 1,200.5, $1,200, 12% and (40). Null for anything else.
function readNumber(typed, mark) {
  let text = typed.normalize("NFKC").replace(/[−–]/g, "-").replace(CURRENCY, "").trim();
  text = text.replace(/^\((.*)\)$/, "-$1").replace(/ *%$/, "e-2");
  const gap = `[${mark === "," ? "." : ","} '’]`;
  const whole = `(?:\\d+|[1-9]\\d{0,2}(?:${gap}\\d\\d)*(?:${gap}\\d{3})+)`;
  const number = (point) => `^[+-]? ?(?:${whole}(?:[${point}]\\d*)?|[${point}]\\d+)(?:[eE][+-]?\\d+)?$`;
  if (RegExp(number(mark)).test(text)) return Number(text.replace(RegExp(gap, "g"), "").replace(",", "."));
  return /^[+-]?\d*[.,]\d+(e-2)?$/.test(text) ? Number(text.replace(",", ".")) : null;
}

// NaN for a blank, null for text that cannot be read.
function valueOf(field) {
  if (field.validity.badInput) return null;
  if (data.routing.blankWords.includes(field.value.trim().toLowerCase())) return NaN;
  if (field.tagName === "SELECT") return Number(field.value);
  if (field.type !== "text") return field.valueAsNumber / (field.type === "date" ? 86400000 : 1000);
  const { column, unit, mark } = field.dataset;
  const typed = field.value.trim();
  const hasUnit = unit && unit !== "%" && typed.endsWith(unit);
  const value = readNumber(hasUnit ? typed.slice(0, -unit.length) : typed, mark);
  return value !== null && data.routing.missingNumbers[column].includes(value) ? NaN : value;
}

const nameOf = (field) => field.labels[0].querySelector("b").textContent;
const plain = (number) => number.toLocaleString("en", { maximumSignificantDigits: 12 });

function echo(field, value) {
  const percent = field.dataset.unit === "%" ? `, which is ${plain(100 * value)}%` : "";
  const altered = Number.isFinite(value) && (percent || String(value) !== field.value.trim());
  field.nextElementSibling.textContent = altered ? `Read as ${plain(value)}${percent}` : "";
}

function describeBlanks(nodes, fields) {
  const { column, missing, blend, firstChild } = data.routing;
  const told = nodes.map((node) => {
    const name = nameOf(fields.get(column[node]));
    if (missing[node] === blend) return `any ${name}, in its training proportions`;
    if (missing[node] < 0) return `no branch of ${name}`;
    return picture.nodes.get(firstChild[node] + missing[node])?.condition ?? `a blank ${name}`;
  });
  return told.length ? [`Blanks were treated as: ${[...new Set(told)].join("; ")}.`] : [];
}

function describeEnd([end, ...more]) {
  if (more.length) return `The answer is a weighted mean over ${more.length + 1} groups.`;
  const node = picture.nodes.get(end);
  const rule = data.routing.nChildren[end] ? `No branch of node ${end} fits.` : `Rule ${end} applies.`;
  return node ? `${rule} In training: ${node.title}. ${node.smoothing}` : rule;
}

function showAnswer({ outputs, prediction, ends }) {
  const { amounts, withheld } = data.routing;
  const amount = () => (ends.length > 1 ? plain(Number(outputs[0].toPrecision(4))) : amounts[ends[0]]);
  byId("prediction").textContent = amounts ? amount() : data.classes[prediction];
  byId("prediction").value = amounts ? outputs[0] : prediction;
  byId("chances").hidden = withheld.includes(ends[0]);
  const ranked = [...outputs.keys()].sort((a, b) => outputs[b] - outputs[a]);
  [...byId("chances").children].forEach((item, label) => {
    const figure = item.querySelector("data");
    figure.value = outputs[label];
    figure.textContent = `${(100 * outputs[label]).toFixed(1)}%`;
    item.style.order = ranked.indexOf(label);
    item.hidden = ranked.indexOf(label) >= 4 && label !== prediction;
  });
}

function predictCase() {
  const fields = new Map([...byId("case-form").elements].map((f) => [Number(f.dataset.column), f]));
  const values = new Map([...fields].map(([column, field]) => [column, valueOf(field)]));
  for (const [column, field] of fields) if (field.type === "text") echo(field, values.get(column));
  const unreadable = [...fields].find(([column]) => values.get(column) === null)?.[1];
  const isEmpty = [...fields.values()].every((field) => field.value.trim() === "");
  const say = (...lines) => byId("reason").replaceChildren(...lines.map((line) => element("li", line)));
  byId("answer").hidden = Boolean(unreadable) || isEmpty;
  if (byId("answer").hidden || byId("case").hidden) {
    say(unreadable ? `Finish or clear ${nameOf(unreadable)}.` : "Enter what you know of one case.");
    picture.reveal(null);
    return picture.light([]);
  }
  const result = route(data.routing, values);
  const blanks = result.visited.filter((node) => Number.isNaN(values.get(data.routing.column[node])));
  showAnswer(result);
  say(describeEnd(result.ends), ...describeBlanks(blanks, fields));
  const path = result.visited.map((id) => picture.nodes.get(id)).filter(Boolean);
  const end = picture.nodes.get(result.ends[0]) ?? path.at(-1);
  picture.reveal(end);
  picture.light(path);
  picture.bringIntoView([...path.filter((node) => node.visible), end]);
}

function connectForm(form) {
  form.addEventListener("input", predictCase);
  form.addEventListener("submit", (event) => event.preventDefault());
  byId("try").addEventListener("click", () => {
    byId("case").hidden = !byId("case").hidden;
    byId("try").setAttribute("aria-expanded", !byId("case").hidden);
    showDetails(null);
    byId("frame").scrollIntoView({ block: "nearest" });
    picture.fit();
    predictCase();
    (byId("case").hidden ? byId("try") : form.elements[0]).focus({ preventScroll: true });
  });
}
