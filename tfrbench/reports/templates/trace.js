// What stands under a window's plot: its trace, claims and verdicts, or its rounds.

const fixed = (value, digits = 3) => (value == null ? "–" : Math.abs(value) < 1e4 ? value.toFixed(digits) : value.toExponential(1));
const chip = (text, tone = "", title = "") => make("span", { class: `chip ${tone}`, title }, text);
const fold = (summary, ...body) => make("details", {}, make("summary", {}, summary), body);
const listing = (items, render) => make("ul", {}, items.map((item) => make("li", {}, render(item))));

function scoreChips({ mase, s }) {
  return [
    mase != null && chip(`MASE ${fixed(mase)}`, mase < 1 ? "good" : "bad"),
    s != null && chip(`S ${s}`, s >= 4 ? "good" : "bad"),
  ];
}

// One chip for the forecast and one for the outcome, over all the claims of a sentence.
function claimChips(claims) {
  return ["forecast", "outcome"].map((against) => {
    const checks = claims.map((claim) => claim[against]).filter(Boolean);
    const upheld = checks.filter((check) => check.upheld).length;
    const [mark, tone] = upheld === checks.length ? ["✓", "good"] : upheld ? [`${upheld}/${checks.length}`, "wary"] : ["✗", "bad"];
    return checks.length && chip(`${mark} ${against}`, tone, checks.map((check) => check.evidence).join("\n"));
  });
}

// Where each claim's sentence stands. A sentence that several channels repeat goes to each channel in turn.
function locate(text, claims) {
  const places = [];
  for (const claim of claims) {
    const same = places.filter((place) => place.claims[0].sentence === claim.sentence);
    const own = same.find((place) => place.claims.some((other) => other.channel === claim.channel));
    const from = Math.max(places.at(-1)?.start ?? 0, same.at(-1)?.end ?? 0);
    let start = own || !claim.sentence ? -1 : text.indexOf(claim.sentence, from);
    if (start < 0 && !same.length && claim.sentence) start = text.indexOf(claim.sentence);
    if (start >= 0) places.push({ start, end: start + claim.sentence.length, claims: [claim] });
    else (own ?? same.at(-1))?.claims.push(claim);
  }
  const apart = [];
  for (const place of places.sort((a, b) => a.start - b.start)) {
    const last = apart.at(-1);
    if (last && place.start < last.end) Object.assign(last, { end: Math.max(last.end, place.end), claims: [...last.claims, ...place.claims] });
    else apart.push(place);
  }
  return apart;
}

function markedTrace(text, claims = []) {
  const parts = [];
  let done = 0;
  for (const { start, end, claims: own } of locate(text, claims)) {
    const sound = own.every((claim) => claim.forecast.upheld && claim.outcome?.upheld !== false);
    parts.push(text.slice(done, start), make("mark", { class: sound ? "" : "broken" }, text.slice(start, end)), claimChips(own));
    done = end;
  }
  return make("div", { class: "trace" }, parts, text.slice(done));
}

function claimNumbers(claims, count = claims.length) {
  const evidence = (claim) => [
    claimChips([claim]),
    claim.sentence,
    make("small", {}, `${claim.kind}, ${claim.channel}. Forecast: ${claim.forecast.evidence}`),
    claim.outcome && make("small", {}, `Outcome: ${claim.outcome.evidence}`),
  ];
  return claims.length && fold(`The numbers behind ${claims.length < count ? `the first ${claims.length} of ` : ""}${count} claim${count > 1 ? "s" : ""}`, listing(claims, evidence));
}

function judgement(record) {
  const { claims = [], claim_count: count, dimensions = {}, model } = record.judge ?? {};
  const verdicts = Object.entries(dimensions).map(([name, { mean, scores, reasons }]) =>
    fold(
      [name[0].toUpperCase() + name.slice(1).replaceAll("_", " "), chip(mean == null ? "unscored" : fixed(mean, 1))],
      make("small", {}, `${model ?? "The judge"} gave: ${scores.map((score) => score ?? "no readable verdict").join(", ") || "no verdict"}`),
      listing(reasons, (reason) => reason),
    ),
  );
  return [
    make("h3", {}, "Trace", claims.length && make("small", {}, "each claim is checked against the forecast, and against the outcome")),
    markedTrace(record.reasoning, claims),
    claimNumbers(claims, count),
    verdicts,
  ];
}

function rounds(record, stress) {
  const numbers = [...new Set(record.candidates.map((candidate) => candidate.round))];
  const byRound = numbers.map((number) => {
    const candidates = record.candidates.filter((candidate) => candidate.round === number);
    const folds = candidates.map((candidate, index) => {
      const marks = [scoreChips(candidate), candidate.selected && chip("selected"), candidate.refusal && chip("refused", "bad")];
      const refusal = candidate.refusal && make("p", { class: "notice bad" }, `Refused: it ${candidate.refusal}`);
      const last = candidate.selected && number === numbers.at(-1);
      const claims = last ? record.claims : [];
      const one = fold([`Candidate ${index + 1}`, marks], markedTrace(candidate.reasoning, claims), claimNumbers(claims), refusal);
      one.open = last;
      one.addEventListener("toggle", () => stress(one.open ? candidate.forecast : record.forecast));
      return one;
    });
    const feedback = record.feedback[number - 1];
    return [make("h3", {}, `Round ${number}`), folds, feedback && make("p", { class: "feedback" }, make("b", {}, "Feedback: "), feedback)];
  });
  const { summary, hypotheses } = record;
  const hypothesis = ({ text, supported, evidence }) => [
    supported == null ? chip("untested") : supported ? chip("supported", "good") : chip("not supported", "bad"),
    text,
    make("small", {}, evidence),
  ];
  return [
    byRound,
    summary && [make("h3", {}, "Summary, forecast again by itself ", scoreChips(summary)), markedTrace(summary.text)],
    hypotheses.length && fold(`The last round's hypotheses (${hypotheses.length})`, listing(hypotheses, hypothesis)),
  ];
}

function explanation(record, stress) {
  const event = ({ time, text, source }) => [`${time.slice(0, 10)}: ${text}`, make("small", {}, source)];
  return [
    record.candidates ? rounds(record, stress) : record.reasoning && judgement(record),
    record.events.length &&
      fold(
        `Events (${record.events.length + record.more_events})`,
        listing(record.events, event),
        record.more_events && make("small", {}, `${record.more_events} more are in windows.jsonl.`),
      ),
  ];
}
