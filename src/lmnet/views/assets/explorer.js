// Asks the server for the pictures that go with the controls, and draws them.
(() => {
  const CHOICES = ["model", "tab", "output", "size", "member", "other", "other_size", "data", "across", "along", "kind"];
  const GONE = "The explorer does not answer. If it was stopped, start it again and reload this page.";
  const EMPTY = "Open a model file with the button at the top, or drop one on this page.";
  const byId = (id) => document.getElementById(id);
  const figures = new Map();
  const moved = new Map(); // The operating point, by the inputs' names.
  let choices = {};
  let slidersOf = null;
  let picked = {}; // What was clicked or selected in the figures.
  let busy = false;
  let stale = false;

  // Plotly's default draws four times the screen's pixels, which is slow without a graphics card.
  lmnetCharts.config.plotGlPixelRatio = Math.min(Math.max(devicePixelRatio, 1), 2);

  // Without a graphics card, smoothing the edges takes most of a frame, and Plotly has no option to leave it out.
  const probe = document.createElement("canvas").getContext("webgl");
  const renderer = probe?.getParameter(probe.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? probe.RENDERER);
  if (/swiftshader|llvmpipe|basic render/i.test(renderer)) {
    const { getContext } = HTMLCanvasElement.prototype;
    HTMLCanvasElement.prototype.getContext = function (kind, options) {
      return getContext.call(this, kind, kind === "webgl" ? { ...options, antialias: false } : options);
    };
  }

  function notify(id, lines) {
    byId(id).replaceChildren(...lines.map((line) => Object.assign(document.createElement("p"), { textContent: line })));
  }

  // One request at a time, for the latest choices: a fast drag skips pictures and never queues them.
  async function refresh() {
    stale = true;
    if (busy) return;
    busy = true;
    byId("blocks").ariaBusy = true;
    while (stale) {
      stale = false;
      try {
        const { model } = choices;
        await paint(await request(), model);
      } catch (error) {
        notify("notice", [error.message]);
      }
    }
    busy = false;
    byId("blocks").ariaBusy = false;
    document.dispatchEvent(new Event("lmnet-drawn"));
  }

  async function post(route, type, body) {
    const response = await fetch(route, { method: "POST", headers: { "Content-Type": type }, body }).catch(() => null);
    if (!response) throw new Error(GONE);
    if (!response.ok) throw new Error(`The explorer failed at this (${response.statusText}). Its terminal has details.`);
    return response.json();
  }

  function request() {
    if (!choices.model) return { blocks: [], readout: "", sliders: "", messages: [EMPTY] };
    const point = Object.fromEntries(moved);
    const given = Object.entries({ ...choices, ...picked }).filter(([, value]) => value != null);
    return post("/frame", "application/json", JSON.stringify({ tab: "", point, ...Object.fromEntries(given) }));
  }

  async function paint(frame, model) {
    notify("notice", frame.messages);
    byId("readout").innerHTML = frame.readout;
    if (model !== slidersOf && frame.sliders) [byId("sliders").innerHTML, slidersOf] = [frame.sliders, model];
    byId("sliders").hidden = !frame.sliders;
    for (const [name, figure] of figures) {
      if (frame.blocks.some((block) => block.name === name)) continue;
      for (const chart of figure.querySelectorAll(".chart")) lmnetCharts.erase(chart);
      figure.remove();
      figures.delete(name);
    }
    // Every figure takes its place before any is drawn, since their widths depend on each other.
    const changed = frame.blocks.filter(place);
    await Promise.all(changed.filter((block) => block.chart).map(draw));
  }

  function place(block, index) {
    const content = JSON.stringify(block);
    let figure = figures.get(block.name);
    const changed = figure?.content !== content;
    if (changed) {
      const fresh = document.createRange().createContextualFragment(block.html).firstElementChild;
      if (figure && block.chart) {
        figure.className = fresh.className;
        figure.firstElementChild.replaceWith(fresh.firstElementChild);
      } else {
        figure?.remove();
        figures.set(block.name, (figure = fresh));
      }
      figure.content = content;
    }
    const there = byId("blocks").children[index];
    if (there !== figure) byId("blocks").insertBefore(figure, there ?? null);
    return changed;
  }

  async function draw({ name, chart }) {
    const element = figures.get(name).querySelector(".chart");
    const first = !element.chart;
    // Turning and zooming last while the axes stand for the same things.
    if (name !== "residuals") chart.layout.uirevision = [choices.model, choices.output, choices.across, choices.along].join();
    await lmnetCharts.draw(element, chart);
    if (first) listen(name, element);
  }

  function pick(more) {
    picked = { ...picked, ...more };
    refresh();
  }

  function listen(name, element) {
    if (["partition", "tree", "regimes", "coefficients"].includes(name)) {
      element.on("plotly_click", ({ points: [point] }) => {
        if (Number.isInteger(point.customdata) && point.customdata !== picked.regime) pick({ regime: point.customdata });
      });
    }
    if (name === "residuals") {
      element.on("plotly_selected", (selection) => {
        if (selection?.range?.x) pick({ stretch: [...selection.range.x].sort((a, b) => a - b) });
      });
      element.on("plotly_doubleclick", () => pick({ stretch: null }));
      element.on("plotly_deselect", () => pick({ stretch: null }));
    }
  }

  async function open(files) {
    const opened = [];
    const lines = [];
    notify("upload-notice", ["Reading…"]);
    for (const file of files) {
      const limit = Number(byId("file").dataset.limit);
      const reply = await (file.size > limit
        ? { error: `${file.name} is larger than the limit of ${limit / 1e9} GB.` }
        : post(`/open?name=${encodeURIComponent(file.name)}`, "application/octet-stream", file).catch((error) => ({
            error: `${file.name} was not read. ${error.message}`,
          })));
      lines.push(...(reply.error ? [reply.error] : reply.notes.map((note) => `${file.name}: ${note}`)));
      if (!reply.error) opened.push(reply);
    }
    notify("upload-notice", lines);
    byId("file").value = "";
    if (opened.length) dash_clientside.set_props("opened", { data: opened });
  }

  document.addEventListener("input", ({ target }) => {
    const slider = target.closest(".slider");
    const value = target.tagName === "SELECT" ? target.value : target.valueAsNumber;
    if (!slider || Number.isNaN(value)) return;
    moved.set(JSON.parse(slider.dataset.input), value);
    refresh();
    for (const twin of slider.querySelectorAll("input")) if (twin !== target) twin.value = target.value;
  });
  document.addEventListener("click", (event) => event.target.id === "open" && byId("file").click());
  document.addEventListener("change", (event) => event.target.id === "file" && open([...event.target.files]));
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    open([...event.dataTransfer.files]);
  });

  window.dash_clientside = {
    ...window.dash_clientside,
    lmnet: {
      show(...values) {
        const before = choices;
        choices = Object.fromEntries(CHOICES.map((name, index) => [name, values[index]]));
        const differs = (...names) => names.some((name) => before[name] !== choices[name]);
        if (differs("model", "output", "size", "member")) picked.regime = null;
        if (differs("data")) picked.stretch = null;
        refresh();
      },
      offer(opened, models, tables) {
        const [newModels, newTables] = [true, false].map((kind) =>
          opened.filter((one) => one.model === kind).map((one) => one.option),
        );
        const last = (options) => options.at(-1)?.value ?? dash_clientside.no_update;
        const every = [...models, ...newModels];
        return [every, every, [...tables, ...newTables], last(newModels), last(newTables)];
      },
    },
  };
})();
