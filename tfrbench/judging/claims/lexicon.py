"""The words that the rules know, each with a tag and a value.

Entries are separated by commas. A `*` marks a verb, whose -s, -ing and -ed forms are added.
"""

from collections.abc import Iterator
from typing import NamedTuple


class Entry(NamedTuple):
    tag: str
    value: str
    past: bool  # a past form, as in "rose"


_WORDS = {
    # What the series does. A move lasts, a jolt passes, a rank compares, an extreme is the top or the bottom.
    ("move", "up"): """rise*, increase*, grow*, climb*, gain*, growth, up, upward, upwards, uptrend, upturn, upswing,
        recover*, recovery, rebound*, rally*, advance*, improve*, strengthen*, expand*, expansion, ramp*, ramp* up,
        build* up, builds, buildup, pick* up, pickup, appreciate*, appreciation, soar*, bullish, positive trend,
        positive slope, positive drift, positive momentum, bounce* back, bounce*, swell*, escalate*, ascend*, ascent,
        firm* up, warm* up, warming, north, add*, accumulate*, skyrocket*, take* off, ↑, ↗, 📈, fill* up, refill*""",
    ("move", "down"): """fall*, decrease*, decline*, drop*, down, downward, downwards, downtrend, downturn, downswing,
        slide*, slip*, sink*, shrink*, weaken*, soften*, erode*, erosion, decay*, contraction, contracting, retreat*,
        pull* back, pullback, correction, sell off, selloff, bearish, negative trend, negative slope, negative drift,
        negative momentum, plunge*, plummet*, tumble*, collapse*, crash*, slump*, dwindle*, recede*, reduce*,
        reduction, lose*, loss, shed*, cool* off, cool* down, cooling, tail* off, taper* off, ease* back, ease* off,
        descend*, descent, diminish*, depreciate*, deteriorate*, sag*, wane*, ebb*, give* back, drawdown, drain*,
        deplete*, south, subside*, cut*, trim*, shave*, bleed*, ↓, ↘, 📉""",
    ("jolt", "up"): "spike*, surge*, jump*, bump*, boost*, lift*, uplift, uptick, burst, pop*, raise*, shoot* up, hump",
    ("jolt", "down"): "dip*, lull, dent*, depress*, suppress*, downtick, slowdown, shortfall, crater*, knock*, notch",
    ("rank", "up"): """higher, high, elevated, stronger, busier, busy, heavier, greater, larger, bigger, warmer, hotter,
        more than usual, outperform*""",
    ("rank", "down"): """lower, low, weaker, softer, quieter, quiet, lighter, smaller, fewer, subdued, cooler, colder,
        lowered, lowers, lowering, cheaper""",
    ("side", "up"): "above, exceed*, more than, in excess of, at least, north of, upwards of, surpass*, >, ≥, ahead of",
    ("side", "down"): "below, under, beneath, less than, at most, south of, short of, <, ≤, capped at, cap of",
    ("extreme", "up"): """peak*, highest, highs, maximum, maxima, max, crest*, top* out, busiest, strongest, apex,
        high point, a high, heaviest, hottest, warmest, best day, biggest day, summit, max* out""",
    ("extreme", "down"): """trough*, lowest, lows, minimum, minima, min, bottom* out, bottom*, quietest, weakest, nadir,
        low point, a low, valley, valleys, slowest, coldest, coolest, lightest""",
    ("flat", ""): """flat, unchanged, sideways, stationary, range bound, rangebound, no change, little change, no trend,
        no drift, zero trend, zero growth, zero drift, trendless, no net change, no clear trend, no real trend,
        stagnant, stagnate*, hold* steady, hold* level, stay* level, stay* put, remain* level, flatline*, tread* water,
        go* nowhere, consolidate*, consolidation, stay* the same, remain* the same, no significant change, driftless""",
    ("flat", "adjective"): "stable, steady, constant",
    ("flat", "late"): "plateau*, level* off, level* out, flatten*, flatten* out, stabilize*, stabilise*, stall*",
    ("hold", ""): "stay*, remain*, hold*, hover*, oscillate*, fluctuate*, within, range*, band, confined, bounded",
    ("reach", ""): "reach*, hit*, approach*, touch*, settle*, converge*, revert*, return*, target*, land*, back to",
    ("cycle", ""): """seasonality, seasonal pattern, seasonal patterns, seasonal shape, seasonal profile, cycle, cycles,
        seasonal cycle, rhythm, periodicity, cyclical, periodic, diurnal, seasonal swing, seasonal swings,
        seasonal component, seasonal naive, seasonal effect, seasonal effects, seasonal variation, day of week""",
    ("cycle", "bare"): "pattern, patterns, shape, profile, swing, swings, curve, oscillation, wave",
    ("trend", ""): "trend, trends, trajectory, momentum, slope, drift, pace",
    ("relation", "together"): """together, in tandem, in step, in lockstep, lockstep, track*, follow*, mirror*, in sync,
        correlated, correlation, co move*, comove*, in parallel, move* with, same direction, in line with, shadow*""",
    ("relation", "opposite"): """inversely, inverse, opposite, opposite directions, negatively correlated, oppositely,
        anti correlated, anticorrelated, negative correlation, mirror image, move* against, counter to""",
    # What becomes of a movement that the clause names.
    ("fate", "continue"): """continue*, continuation, persist*, carry*, carried, extend*, extrapolate*, repeat*, keep*,
        maintain*, preserve*, retain*, resume*, sustain*, intact, recur*, go* on, replicate*, reproduce*, apply*,
        accelerate*, steepen*, kept, reuse*, copy*""",
    ("fate", "reverse"): "reverse*, reversal, unwind*, turn* around, undone, invert*, flip*",
    (
        "fate",
        "stop",
    ): """stop*, halt*, cease*, is over, fade*, disappear*, vanish*, peter* out, run* its course, die* out,
        run* out, exhausted, break* down, wear* off, come* to an end, dissipate*, one off, temporary, transient, anomaly,
        outlier, behind us, has ended, will end, to end, lose* steam, fizzle*""",
    (
        "fate",
        "slow",
    ): """slows, slowing, slow down, slower, to slow, will slow, should slow, decelerate*, damp*, dampen*,
        moderates, moderating, to moderate, will moderate, lose* momentum""",
    ("fate", "ease"): "ease*, taper*",
    ("strength", "slight"): """slight, slightly, modest, modestly, mild, mildly, gentle, gently, marginal, marginally,
        small, a little, a bit, a touch, tiny, minor, edge*, inch*, creep*, subtle, shallow, faint, a hair, nudge*""",
    ("strength", "sharp"): """sharp, sharply, steep, steeply, dramatic, dramatically, rapid, rapidly, massive, huge,
        substantial, substantially, significant, significantly, strongly, major, big, large, drastic, drastically""",
    ("event", ""): """holiday, holidays, promotion, promotions, promo, campaign, event, events, outage, strike, storm,
        launch, festival, concert, closure, closed, shutdown, maintenance, heatwave, heat wave, earnings, flash sale,
        discount, marathon, parade, blizzard, snowstorm, hurricane, game, conference, release, lockdown, markdown""",
    ("effect", ""): "effect, effects, impact, impacts, affect*, adjustment, adjustments, influence, difference",
    # When, and how surely.
    (
        "future",
        "",
    ): """will, 'll, shall, should, expect*, expected, expectation, forecast*, forecasted, predict*, predicted,
        prediction, predictions, project*, projected, projection, anticipate*, anticipated, going to, gonna, likely,
        outlook, plan, going forward, ahead, upcoming, coming, horizon, from here, assume*, assumed, set to, poised,
        foresee*, my call, base case, baseline case, look for, bet, guess, pencil*, pencilled, probably, ought, future,
        forward, i see, we see, i have, we have, i model, we model, modelled, modeled, my numbers, verdict, i think,
        i put, i set, calling for, decision, conclusion, bottom line, final answer, i am going with, go* with""",
    ("past", "verb"): "was, were, had, did, has been, have been, 's been, 've been, showed, saw, used to, came, went",
    ("past", ""): """history, historical, historically, recent, recently, lately, so far, to date, past, previous,
        previously, prior, last, latest, observed, observation, observations, current, currently, ago, yesterday,
        earlier, seen, until now, already, today, now at, context, background, input, lookback, trailing, just""",
    ("review", ""): """analysis, diagnostics, diagnosis, evidence, why, cross channel, what the data, data summary,
        findings, review, what i see, what happened, the data""",
    (
        "present",
        "",
    ): "is, are, has, have, shows, show, exhibits, exhibit, displays, sits, stands, looks, appears, seems",
    ("hedge", ""): "may, might, possibly, perhaps, maybe, potentially, tentatively",
    ("aside", ""): """could, risk, risks, possible, possibility, chance, potential, would, tempting, tempted, scenario,
        alternative, alternatively, caveat, caveats, rule out, ruled out, considered, whether, one might, some might,
        naive view, naively, at first glance, at first i, first instinct, first thought, upside, downside, bear case,
        bull case, worst case, best case, otherwise, can, initially thought, argue*, uncertainties, rejected, either""",
    ("future", "modal"): "i would, we would, i 'd, we 'd",
    (
        "not",
        "",
    ): """not, no, never, n't, cannot, neither, nor, unlikely, doubt, hardly, ignore*, ignored, exclude*, omit*,
        reject*, lack*, absent, none, negligible, dismiss*, disregard*, avoid*, barely, rules out, remove*, nothing""",
    # How clauses join.
    ("join", "and"): "and, with, while, whereas, plus, which, where, &",
    ("join", "so"): "so, therefore, thus, hence, meaning, implying, suggesting, suggests, giving, ⇒, means, implies",
    ("join", "but"): "but, however, yet, nevertheless, nonetheless, instead",
    ("join", "then"): "then, followed by, after which, afterwards, afterward, thereafter, after that, subsequently",
    (
        "join",
        "cause",
    ): """because, due to, owing to, driven by, thanks to, given, since, despite, although, though, amid,
        on the back of, reflecting, based on, consistent with, as, when, once, whenever, in spite of, supported by,
        except, apart from, aside from, other than, excluding, caused by, following, unlike, judging by""",
    ("join", "if"): "if, unless, in case, provided, were it, barring, in the event",
    ("join", "not"): "rather than, instead of, without, as opposed to",
    ("before", ""): "before",
    ("after", ""): "after, beyond, post",
    ("until", ""): "until, till, through, thru, into",
    ("to", ""): "to, toward, towards, →, ->",
    ("from", ""): "from, off",
    ("onward", ""): "onward, onwards",
    ("by", ""): "by",
    ("of", ""): "of",
    ("or", ""): "or, /",
    ("at", ""): "at, on, in, for, during, =, @",
    ("over", ""): "over, across, throughout",
    ("between", ""): "between",
    (
        "than",
        "",
    ): "than, versus, vs, compared with, compared to, relative to, against, similar to, same as, like, match*",
    ("about", ""): """about, around, roughly, approximately, approx, near, nearly, close to, circa, some, almost, ~, ≈,
        just, another, a further, an extra, an additional, only, say, somewhere, well, ballpark""",
    ("article", ""): "the, a, an, its, their, my, our",
    ("this", ""): "this, that, it, these, those, same",
    ("all", ""): "both, all channels, every channel, each channel, all series, all three, all four, all five, the two",
    ("statistic", "mean"): "average*, mean, avg, median",
    ("statistic", "total"): "total*, totalling, sum, cumulative, in all",
    ("statistic", "start"): "start*, begin*, open*, initial",
    ("statistic", "end"): "end*, finish*, close*, final, terminal, endpoint, eventually, ultimately, exit*",
    ("statistic", "typical"): "level, levels, baseline, base, value, values, centred, centered, anchor*, run rate",
    (
        "baseline",
        "cycle",
    ): "year over year, year on year, yoy, y / y, a year earlier, a year ago, same month, same period",
    ("baseline", "history"): "long run, long term, overall mean, overall average, historical average, historical mean",
    ("usual", ""): "usual, normal, typical, ordinary, regular, otherwise expected",
    ("per", "hour"): "hourly",
    ("per", "day"): "daily, intraday, day over day, day on day",
    ("per", "week"): "weekly, week over week, week on week, wow, w / w",
    ("per", "month"): "monthly, month over month, month on month, mom, m / m",
    ("per", "quarter"): "quarterly, quarter over quarter, quarter on quarter, qoq",
    ("per", "year"): "annual, annually, yearly, annualised, annualized",
    ("factor", "2"): "double*, twice, twofold",
    ("factor", "3"): "triple*, threefold",
    ("factor", "0.5"): "halve*, half",
    # Subjects that are not the series, unless a channel is named so.
    ("driver", ""): """temperature, temperatures, temps, weather, price, prices, pricing, cost, costs, inflation, rates,
        interest, rain, rainfall, wind, cloud, clouds, humidity, daylight, sun, sunshine, supply, inventory, competition,
        competitor, competitors, budget, spend, spending, sentiment, economy, unemployment, capacity, churn, volume,
        margin, margins, yields, days get, snow, pressure, school, schools, staffing, fuel, heating, market, markets""",
    ("method", ""): """uncertainty, volatility, variance, variability, noise, confidence, error, errors, interval,
        intervals, amplitude, spread, gap, deviation, std, sd, sigma, residual, residuals, autocorrelation, acf, lag,
        alpha, beta, phi, coefficient, weight, weights, probability, mase, mae, rmse, mape, score, rubric, accuracy, rsi,
        factor, multiplier, index, ratio, r, support, resistance, backtest, backtests, fit, odds, strength, share,
        conviction, threshold, dispersion, likelihood, quality, judge, grader, evaluator, rating, ±""",
}

_IRREGULAR = {
    "rise": "rose risen",
    "fall": "fell fallen",
    "grow": "grew grown",
    "sink": "sank sunk",
    "shrink": "shrank shrunk",
    "slide": "slid",
    "lose": "lost",
    "hold": "held",
    "shoot": "shot",
    "creep": "crept",
    "build": "built",
    "give": "gave",
    "take": "took",
    "begin": "began",
    "break": "broke",
    "bleed": "bled",
    "run": "ran",
}


def _forms(verb: str) -> Iterator[tuple[str, bool]]:
    """A verb's forms, and whether each is past. Some are misspelt, which does no harm."""
    stems = {verb.removesuffix("e"), verb + verb[-1]}
    yield from ((form, False) for form in (verb, verb + "s", verb + "es", verb[:-1] + "ies"))
    yield from ((stem + "ing", False) for stem in stems)
    yield from ((stem + "ed", True) for stem in stems)
    yield from ((form, True) for form in (verb[:-1] + "ied", *_IRREGULAR.get(verb, "").split()))


def _entries() -> dict[tuple[str, ...], Entry]:
    inflected, listed = {}, {}
    for (tag, value), phrases in _WORDS.items():
        for phrase in phrases.split(","):
            words = phrase.split()
            if "*" not in phrase:
                listed[tuple(words)] = Entry(tag, value, False)
                continue
            verb = next(word for word in words if word.endswith("*"))
            for form, past in _forms(verb[:-1]):
                inflected[tuple(form if word == verb else word for word in words)] = Entry(tag, value, past)
    return inflected | listed


PHRASES = _entries()
LONGEST = {words[0]: len(words) for words in sorted(PHRASES, key=len)}  # by first word

NUMBER_WORDS = {
    word: number
    for number, word in enumerate(
        ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen"]
    )
} | {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90}
FRACTIONS = {"a third": 33.3, "a quarter": 25.0, "a fifth": 20.0, "a tenth": 10.0, "two thirds": 66.7}

# Other names for the words in channels' names.
SYNONYMS = (
    ("memory", "mem", "ram"),
    ("temperature", "temp"),
    ("cpu", "processor"),
    ("volume", "vol", "turnover"),
    ("close", "closing"),
    ("open", "opening"),
    ("load", "demand", "consumption"),
    ("visits", "visitors", "traffic", "sessions"),
    ("sales", "units", "sold"),
    ("precipitation", "precip", "rain", "rainfall"),
)
