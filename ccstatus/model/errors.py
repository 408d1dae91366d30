"""What an API's error means, for every agent. A general kind gets advice, so it is given only where true."""

import re

from ccstatus.model import text

_MONEY = ("spend", "credit", "billing", "budget", "balance ", "quota", "extra usage", "disabled", "seat")
_PASSING_FAULTS = (500, 502, 503, 504)
_JSON_MESSAGE = r'\{.{0,200}?"message" ?: ?"((?:[^"\\]|\\.)+)'
_NOISE = (
    r"^.{0,40}?API Error: (?:\d{3}(?: (?!due )|$))?(?:Request rejected \(\d{3}\)\W+)?",
    r"^unexpected status \d{3} [\w ]+: ",
    r"^messages\.[\w.]+: ",
    r" \(https?://\S+\)",
    r"(?i),? \(?(?:url: http|cf-ray: |request[ _]id: ).*",
)


def is_about_money(said: str) -> bool:
    """Whether somebody has to pay or to allow more, so that neither waiting nor another try helps."""
    return any(word in said.lower() for word in _MONEY)


def by_status(status: int, said: str) -> str:
    """The general kind of an HTTP status, or nothing if only the error's words can tell."""
    if is_about_money(said):
        return ""
    if status in _PASSING_FAULTS:
        return f"API error {status}"
    return {429: "throttled", 529: "overloaded"}.get(status, "")


def own_words(said: str) -> str:
    """The part of an agent's error that says what happened, without status, JSON and request ids."""
    said = text.label(said, 2000).replace(f" {text.LINE_BREAK} ", " ")
    if message := re.search(_JSON_MESSAGE, said):
        said = message[1].replace('\\"', '"').replace("\\n", " ")
    for noise in _NOISE:
        said = re.sub(noise, "", said)
    return text.label(said)
