"""Reword a sentence into the forms that the other rules know: digits for words, and plain verbs for idioms."""

import re

from .lexicon import NUMBER_WORDS

_DECADES = {word[:-1] + "ies": number for word, number in NUMBER_WORDS.items() if word.endswith("ty")}
_DIGIT = "one|two|three|four|five|six|seven|eight|nine"
_HOUR = rf"(\d{{1,2}}|{_DIGIT}|ten|eleven|twelve)"


def _decade(found: re.Match[str]) -> str:
    start = str(_DECADES.get(found[2].lower()) or found[2][:-1])
    width = 10 ** (len(start) - len(start.rstrip("0")))
    low = int(start) + width * {"low": 0, "mid": 3}.get(found[1].lower(), 6) // 10
    return f"{low}-{low + width * 4 // 10}"


def _clock(found: re.Match[str]) -> str:
    first, last = (hour and NUMBER_WORDS.get(hour.lower(), hour) for hour in found.group(1, 2))
    morning = "morning" in found[3] or (found[3].endswith("clock") and 6 < int(first) < 12)
    return f"{first}{f'-{last}' if last else ''} {'am' if morning else 'pm'}"


def _compound(found: re.Match[str]) -> str:
    return str(NUMBER_WORDS[found[1].lower()] + NUMBER_WORDS[found[2].lower()])


_PART_OF_DAY = r"((?: o'clock)? in the (?:morning|afternoon|evening)| o'clock)"
_NO_PRONOUN = "(?:(?!one in)|(?<=at ))"  # "a larger one in the evening"
_REMOVED = "dropped|removed|flattened|flattens|smoothed (?:out|away)|gone|ignored|left out"
# Each rule has a cue, which is quicker to look for: most sentences need none of them.
_RULES = [
    (cue, (re.compile(pattern, re.IGNORECASE | re.ASCII), plain))
    for cues, pattern, plain in (
        ("0s|ties", rf"\b(?:the )?(low|mid|high|upper)[ -]\$?(\d{{1,5}}0s|{'|'.join(_DECADES)})\b", _decade),
        (
            "clock|the morning|the afternoon|the evening",
            rf"\b(?<![\d:.,]){_NO_PRONOUN}{_HOUR}(?: (?:to|and) {_HOUR})?{_PART_OF_DAY}",
            _clock,
        ),
        ("@", r"@ ?([01]\d|2[0-3])h?\b(?![:.,]\d|%)", r"at \1:00"),
        ("ty-", rf"\b({'|'.join(word[:-3] + 'y' for word in _DECADES)})-({_DIGIT})\b", _compound),
        (
            " or ",
            rf"\b({_DIGIT}) or ({_DIGIT}|ten)(?= percent)",
            lambda m: "-".join(str(NUMBER_WORDS[word.lower()]) for word in m.groups()),
        ),
        ("half a", r"\bhalf a (million|billion)", r"0.5 \1"),
        ("negative", r"(?<!trend )\b(?:go|goes|going|turns?|turning|dips?) negative", "falls below zero"),
        (" as ", r"\b(?:just )?as (?!much|many|well|soon|long|far|high|low|a\b)[a-z]+ as\b", "similar to"),
        (" as ", r"\b(?:gets?|go(?:es)?) as (?:high|low) as\b", "reaches"),
        (" off", r"\b(?:takes?|taking|knock(?:s|ing)?) ((?:\w+ )?[\d.]+%?) off\b", r"reduces by \1 at"),
        ("within", rf"\bwithin (?:an?|{_HOUR}) (?=(?:day|week|month|hour|session)s?\b)", lambda m: f"in {m[1] or 1} "),
        ("moves from|shifts from", r"\b(?:moves|shifts) from (?:[a-z]+|\d+:\d\d) to\b", "comes at"),
        (
            "no orders|no demand|no sales",
            r"\bno (?:orders|demand|sales)(?= (?:at all|in the|on|until|during)\b)",
            "demand stays at most 0",
        ),
        (
            "dropped|removed|flatten|smoothed|gone|ignored|left out",
            rf"\b(seasonality|cycle|pattern|swing) (?:is |will be )?(?:{_REMOVED})\b(?! (?:by|to|from))",
            r"\1 will vanish",
        ),
        ("rang|vary|varies|swing", r"\b(?:rang(?:es?|ing)|var(?:y|ies|ying)|swing(?:s|ing)?) from\b", "ranges between"),
        ("→", "→ ?(?=[↑↓↗↘])", "; then "),
        ("am|pm", r"(?<![\d.] )\b(?-i:([AP])M)\b", lambda m: "morning" if m[1] == "A" else "evening"),
        ("for a", r"\bfor an? (?=(?:day|week|month|hour)\b)", "for 1 "),
        ("pre-", r"\bpre-(?!dawn)[a-z]+ ", ""),
        ("[", r"^\[([^\]]{1,40})\]:?", r"\1:"),
    )
    for cue in cues.split("|")
]


def respelt(sentence: str) -> str:
    lower = sentence.lower()
    for pattern, plain in dict.fromkeys([rule for cue, rule in _RULES if cue in lower]):
        sentence = pattern.sub(plain, sentence)
    return sentence
