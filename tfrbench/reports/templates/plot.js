"use strict";
// One window's plot. Everything is built from nodes and never from markup, so that a run's text stays text.

function make(tag, attributes = {}, ...children) {
  const drawn = ["svg", "path", "rect", "text", "title"].includes(tag);
  const node = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

// The inverse of `_packed` in browser.py: an array of steps for each channel.
function unpack(text, channels) {
  const numbers = new Float64Array(Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0)).buffer);
  const steps = numbers.length / channels;
  return Array.from({ length: channels }, (_, channel) => numbers.subarray(channel * steps, (channel + 1) * steps));
}

function amount(value, digits = 6) {
  if (value !== 0 && (Math.abs(value) >= 1e12 || Math.abs(value) < 1e-4)) return value.toExponential(2);
  return (value + 0).toLocaleString("en-US", { maximumSignificantDigits: digits });
}

function tickName(tick) {
  const large = Math.abs(tick) >= 1e5 && Math.abs(tick) < 1e15;
  return large ? tick.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 10 }) : amount(tick, 10);
}

function roundTicks(low, high, count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough * 0.999);
  const first = Math.ceil(low / step);
  return Array.from({ length: count + 1 }, (_, n) => (first + n) * step).filter((tick) => tick <= high);
}

function stepNamer(plot) {
  if (!plot.times) return (step) => `step ${step - plot.history + 1}`;
  const [times] = unpack(plot.times, 1);
  const length = times.every((time) => time % 86400 === 0) ? 10 : times.every((time) => time % 60 === 0) ? 16 : 19;
  return (step) => new Date(times[step] * 1000).toISOString().slice(0, length).replace("T", " ");
}

// `lines` are {kind, from, values}: a class in style.css, and the step of the first value.
function drawChannel({ name, lines, steps, history, events, stepName, width, height }) {
  let [low, high] = [Infinity, -Infinity];
  for (const line of lines) {
    for (const value of line.values) {
      if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
    }
  }
  if (low > high) [low, high] = [0, 1];
  const margin = (high - low) * 0.06 || Math.abs(high) * 0.1 || 1;
  [low, high] = [low - margin, high + margin * (events.length ? 2.5 : 1)];
  const ticks = roundTicks(low, high, height > 160 ? 6 : 4);
  const left = Math.max(52, 10 + 6.3 * Math.max(...ticks.map((tick) => tickName(tick).length)));
  const [bottom, pitch] = [height - 20, (width - left) / steps];
  const x = (step) => left + (step + 0.5) * pitch;
  const y = (value) => bottom * (1 - (value - low) / (high - low));
  const band = (kind, from, to, ...children) =>
    make("rect", { class: kind, x: x(from - 0.5), width: Math.max(2, (to - from) * pitch), height: bottom }, children);

  const trail = ({ from, values }) => {
    let [path, drawing] = ["", false];
    values.forEach((value, index) => {
      const known = Number.isFinite(value);
      // "h0" gives a lone value a round cap, so that it shows.
      if (known) path += `${drawing ? "L" : "M"}${x(from + index).toFixed(1)} ${y(value).toFixed(1)}${drawing ? "" : "h0"}`;
      drawing = known;
    });
    return path;
  };

  const room = stepName(0).length * 6.3;
  const every = Math.max(1, Math.ceil((room + 36) / pitch));
  const labelled = Array.from({ length: steps }, (_, step) => step).filter(
    (step) => (step - history) % every === 0 && x(step) > room / 2 && x(step) < width - room / 2,
  );
  // Events are named from the right, so that those of the horizon come first, for as long as the names fit.
  let free = width;
  const names = [...events].sort((a, b) => b.steps[0] - a.steps[0]).map(({ text, steps: [from] }) => {
    const name = text.length > 28 ? `${text.slice(0, 27)}…` : text;
    const length = name.length * 5.8;
    const start = Math.max(left, Math.min(x(from) - length / 2, width - length));
    if (start + length > free) return null;
    free = start - 8;
    return make("text", { class: "named", x: start + length / 2, y: 11, "text-anchor": "middle" }, name);
  });
  const cursor = make("path", { class: "cursor" });
  const svg = make(
    "svg",
    { width, height, role: "img", "aria-label": `${name}: history, forecast and outcome` },
    band("horizon", history, steps),
    events.map((event) => band("event", ...event.steps, make("title", {}, event.text))),
    ticks.map((tick) => [
      make("path", { class: "grid", d: `M${left} ${y(tick)}H${width}` }),
      make("text", { x: left - 6, y: Math.max(9, y(tick) + 4), "text-anchor": "end" }, tickName(tick)),
    ]),
    labelled.map((step) => [
      make("path", { class: "cursor", d: `M${x(step)} ${bottom}v4` }),
      make("text", { x: x(step), y: height - 4, "text-anchor": "middle" }, stepName(step)),
    ]),
    lines.map((line) => make("path", { class: line.kind, d: trail(line), style: line.values.length > 1 ? "" : "stroke-width:7" })),
    names,
    cursor,
  );

  const readout = make("span", { class: "dim" });
  svg.addEventListener("pointermove", (pointer) => {
    const step = Math.max(0, Math.min(steps - 1, Math.floor((pointer.clientX - svg.getBoundingClientRect().x - left) / pitch)));
    const values = lines
      .filter((line) => ["history", "outcome", "forecast"].includes(line.kind) && Number.isFinite(line.values[step - line.from]))
      .filter((line) => (line.kind === "history") === step < history)
      .map((line) => `${line.kind} ${amount(line.values[step - line.from])}`);
    const event = events.find(({ steps: [from, to] }) => from <= step && step < to);
    readout.textContent = [stepName(step), ...values, event?.text.slice(0, 40)].filter(Boolean).join(" · ");
    cursor.setAttribute("d", `M${x(step)} 0V${bottom}`);
  });
  svg.addEventListener("pointerleave", () => {
    readout.textContent = "";
    cursor.removeAttribute("d");
  });
  return make("figure", { class: "plot" }, make("figcaption", {}, make("b", {}, name), readout), svg);
}

// `forecast` is the one to stress; a construction's other candidates stand behind it. `zoom` is {on, toggle}.
function drawWindow(record, forecast, width, zoom) {
  const { plot } = record;
  if (!plot) return [];
  const { season, channels } = plot;
  const values = unpack(plot.values, channels.length);
  const horizon = values[0].length - plot.history;
  const history = zoom.on ? Math.min(plot.history, Math.max(3, Math.ceil(horizon / 3))) : plot.history;
  const [steps, hidden] = [history + horizon, plot.history - history];
  const others = (record.candidates ?? []).map((one) => one.forecast).filter((one) => one !== forecast);
  const forecasts = [...others.map((one) => ["other", one]), ...(forecast ? [["forecast", forecast]] : [])].map(
    ([kind, packed]) => [kind, unpack(packed, channels.length)],
  );
  const events = record.events
    .map(({ text, steps }) => ({ text, steps: steps.map((step) => Math.max(0, step - hidden)) }))
    .filter((event) => event.steps[0] < event.steps[1]);
  const stepName = stepNamer(plot);
  const shared = { steps, history, events, width, stepName: (step) => stepName(step + hidden), height: channels.length > 1 ? 140 : 250 };

  const figures = channels.map((name, channel) => {
    const own = values[channel].subarray(hidden);
    const naive = Array.from({ length: horizon }, (_, step) => values[channel][plot.history - season + (step % season)]);
    const lines = [
      { kind: "history", from: 0, values: own.subarray(0, history) },
      { kind: "naive", from: history, values: naive },
      ...forecasts.map(([kind, numbers]) => ({ kind, from: history, values: numbers[channel] })),
      { kind: "outcome", from: history - 1, values: own.subarray(history - 1) },
    ];
    return drawChannel({ name, lines, ...shared });
  });

  const keys = { history: "history", outcome: "outcome", forecast: forecast && "forecast", other: others.length && "other candidates" };
  const named = Object.entries({ ...keys, naive: "seasonal naive", event: events.length && "event" }).filter(([, name]) => name);
  const omitted = [plot.earlier && `${amount(plot.earlier)} earlier steps`, plot.more_channels && `${plot.more_channels} more channels`].filter(Boolean);
  const zoomer = make("button", { class: "link" }, zoom.on ? "Show the history" : "Zoom to the horizon");
  zoomer.addEventListener("click", zoom.toggle);
  return [
    make("p", { class: "legend" }, named.map(([kind, name]) => make("span", {}, make("i", { class: `key ${kind}` }), name)), zoomer),
    ...figures,
    ...(omitted.length ? [make("p", { class: "aside" }, `Not drawn: ${omitted.join(" and ")}.`)] : []),
  ];
}
