// The list of windows. MLflow shows this page in a sandbox with no storage, history or links, so state is in memory.

function browse(root) {
  const records = JSON.parse(root.querySelector("#windows").textContent);
  const [search, show, count, pane] = ["#search", "#show", "#count", "#window"].map((id) => root.querySelector(id));
  const [head, body] = [root.querySelector("thead tr"), root.querySelector("tbody")];
  const construction = root.dataset.construction === "1";
  const severalSeries = records.some((record) => record.series !== records[0].series);
  const daily = records.every((record) => record.cutoff.slice(11, 19) === "00:00:00");
  const cutoff = (record) => record.cutoff.slice(0, daily ? 10 : 16).replace("T", " ");
  const holdsEvent = (record) => record.events.some(({ steps }) => steps && steps[0] < steps[1] && steps[1] > record.plot.history);

  const cellNames = ["Accurate, consistent", "Accurate, inconsistent", "Inaccurate, consistent", "Inaccurate, inconsistent", "Reasoning unscored"];
  const filters = {
    all: ["All windows", () => true],
    accepted: ["Accepted", (record) => record.accepted === true],
    revised: ["Accepted after feedback", (record) => record.accepted && record.rounds > 1],
    refused: ["Not accepted", (record) => record.accepted === false],
    hit: ["MASE < 1", (record) => record.mase != null && record.mase < 1],
    miss: ["MASE ≥ 1", (record) => record.mase >= 1],
    worse: ["Worse than seasonal naive", (record) => record.mase != null && record.mase > record.baseline_mase],
    event: ["Event in the horizon", holdsEvent],
    ...Object.fromEntries(cellNames.map((name, cell) => [`cell${cell}`, [name, (record) => record.judge && record.cell === cell]])),
    ...Object.fromEntries(["Failed", "Rejected", "Unscored"].map((name) => [name, [name, (record) => record.status === name.toLowerCase()]])),
  };
  const columns = [
    { name: "Window", key: (record) => record.order, cell: (record) => (severalSeries ? [record.series.slice(0, 60), make("small", {}, cutoff(record))] : cutoff(record)) },
    { name: "MASE", key: (record) => record.mase, cell: (record) => (record.mase == null ? record.status : fixed(record.mase, 2)) },
    { name: "Seas. naive", key: (record) => record.baseline_mase, cell: (record) => fixed(record.baseline_mase, 2) },
    records.some((record) => record.s != null) && { name: "S", key: (record) => record.s, cell: (record) => fixed(record.s, 0) },
    construction && { name: "Accepted", key: (record) => (record.accepted ? record.rounds : 4), cell: (record) => (record.accepted ? `round ${record.rounds}` : "no") },
  ].filter(Boolean);
  const state = { column: columns[0], sign: 1, series: null, shown: [], current: null, redraw: () => {} };
  const zoom = {
    on: false,
    toggle() {
      zoom.on = !zoom.on;
      state.redraw();
    },
  };

  function open(record) {
    state.current?.row.removeAttribute("aria-current");
    state.current?.row.setAttribute("tabindex", -1);
    state.current = record;
    if (!record) return pane.replaceChildren(make("p", { class: "dim" }, "No window on this page matches."));
    record.row.setAttribute("aria-current", "true");
    record.row.setAttribute("tabindex", 0);
    const plots = make("div", { class: "plots" });
    const stress = (forecast) => {
      state.redraw = () => plots.replaceChildren(...drawWindow(record, forecast, pane.clientWidth, zoom));
      state.redraw();
    };
    const standing = record.status !== "scored" ? chip(record.status, "wary") : construction && (record.accepted ? chip("accepted", "good") : chip("not accepted", "bad"));
    const baseline = record.baseline_mase != null && chip(`seasonal naive ${fixed(record.baseline_mase)}`);
    const content = make(
      "div",
      {},
      make("header", {}, make("b", {}, record.id), standing, scoreChips(record), baseline),
      record.reason && make("p", { class: `notice ${record.status === "failed" ? "bad" : "wary"}` }, record.reason),
      plots,
      explanation(record, stress),
    );
    pane.replaceChildren(...content.childNodes);
    stress(record.forecast);
  }

  function refresh() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const sought = (record) => (state.series == null ? words.every((word) => record.words.includes(word)) : record.series === state.series);
    const { key } = state.column;
    state.shown = records
      .filter((record) => filters[show.value][1](record) && sought(record))
      .sort((a, b) => (key(a) == null) - (key(b) == null) || state.sign * (key(a) - key(b)));
    body.replaceChildren(...state.shown.map((record) => record.row));
    for (const column of columns) column.heading.removeAttribute("aria-sort");
    state.column.heading.setAttribute("aria-sort", state.sign > 0 ? "ascending" : "descending");
    count.textContent = `${state.shown.length} of ${records.length} shown. The ↑ and ↓ keys step through them.`;
    root.querySelector("#list").scrollTop = 0;
    open(state.shown[0]);
  }

  function jump(filter, series) {
    [show.value, search.value, state.series] = [filter, series ?? "", series];
    refresh();
    root.scrollIntoView();
  }

  records.forEach((record, order) => {
    const texts = [record.id, record.series, cutoff(record), record.reason, record.reasoning, ...record.events.map((event) => event.text)];
    Object.assign(record, { order, words: texts.join("\n").toLowerCase() });
    record.row = make("tr", { tabindex: -1 }, columns.map((column) => make("td", {}, column.cell(record))));
    record.row.children[1].classList.toggle("miss", record.mase >= 1 || record.status === "failed");
    record.row.addEventListener("click", () => open(record));
  });
  for (const column of columns) {
    column.heading = head.appendChild(make("th", {}, make("button", {}, column.name)));
    column.heading.addEventListener("click", () => {
      state.sign = state.column === column ? -state.sign : column === columns[0] ? 1 : -1;
      state.column = column;
      refresh();
    });
  }
  for (const [value, [name, test]] of Object.entries(filters)) {
    const matches = records.filter(test).length;
    const option = show.appendChild(make("option", { value }, `${name} (${matches})`));
    option.hidden = !matches;
  }
  show.addEventListener("change", refresh);
  search.addEventListener("input", () => {
    state.series = null;
    refresh();
  });
  body.addEventListener("keydown", (press) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[press.key];
    if (!step) return;
    press.preventDefault();
    open(state.shown[state.shown.indexOf(state.current) + step] ?? state.current);
    state.current.row.focus();
  });
  for (const button of document.querySelectorAll("[data-show], [data-series]")) {
    button.addEventListener("click", () => jump(button.dataset.show ?? "all", button.dataset.series ?? null));
  }
  addEventListener("resize", () => state.redraw());
  refresh();
}

const browser = document.getElementById("browser");
if (browser) browse(browser);
