// The door for a notebook, through anywidget.

function render({ model, el }) {
  const waiting = new Map();
  model.on("msg:custom", ({ id, answer }) => {
    waiting.get(id)?.(JSON.parse(answer));
    waiting.delete(id);
  });
  const askKernel = (request) =>
    new Promise((resolve) => {
      const id = Math.random();
      waiting.set(id, resolve);
      model.send({ id, request: JSON.stringify(request) });
    });
  // Otherwise the notebook takes typed letters for its own shortcuts.
  const host = h("div", { "data-lm-suppress-shortcuts": "true", style: "height: 680px" });
  host.addEventListener("keydown", (event) => event.stopPropagation());
  el.append(host);
  new Bench(host, askKernel);
}

export default { render };
