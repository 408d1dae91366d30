"""What an API's error means, for every agent. A general kind gets advice, so it is given only where true."""

import re

from ccstatus.model import text

_NEEDS_A_PERSON = "spend|credit|billing|budget|balance |quota|funds|extra usage|disabled|seat|admin|monthly"
_PASSING_LIMIT = r"rate.?limit|too many requests|temporar|slow down|throttl|per min|^\W*$"
_LASTING_LIMIT = "per day|daily|too large"
_EXPIRED_LOGIN = "(login|oauth|(refresh|authentication) token).*(expired|revoked)"
_PASSING_FAULTS = (500, 502, 503, 504)
_JSON_MESSAGE = r'\{.{0,200}?"message" ?: ?"((?:[^"\\]|\\.)+)'
_NOISE = (
    r"^.{0,40}?API Error: (?:\d{3}(?: (?!due )|$))?(?:Request rejected \(\d{3}\)\W+)?",
    r"^unexpected status \d{3} [\w ]+: ",
    r"^messages\.[\w.]+: ",
    r" \(https?://\S+\)",
    r"(?i),? \(?(?:url: http|cf-ray: |request[ _]id: ).*",
)


def needs_a_person(said: str) -> bool:
    """Whether somebody has to pay or to allow more, so that neither waiting nor another try helps."""
    return bool(re.search(_NEEDS_A_PERSON, said.lower()))


def by_status(status: int, said: str) -> str:
    """The general kind of an HTTP status, if the error's words bear it out. Else nothing."""
    words = own_words(said).lower()
    if needs_a_person(words):
        return ""
    if status == 429 and re.search(_PASSING_LIMIT, words) and not re.search(_LASTING_LIMIT, words):
        return "throttled"
    if status == 401 and re.search(_EXPIRED_LOGIN, words):
        return "login expired"
    return f"API error {status}" if status in _PASSING_FAULTS else "overloaded" if status == 529 else ""


def as_said(said: str, status: int) -> str:
    """An error of no general kind: the agent's own words, or else its HTTP status."""
    return own_words(said) or f"API error {status or ''}".rstrip()


def own_words(said: str) -> str:
    """The part of an agent's error that says what happened, without status, JSON and request ids."""
    said = text.label(said, 2000).replace(f" {text.LINE_BREAK} ", " ")
    if (message := re.search(_JSON_MESSAGE, said)) and not re.search(r"\} \w", said):  # or a sentence goes on
        said = message[1].replace('\\"', '"').replace("\\n", " ")
    for noise in _NOISE:
        said = re.sub(noise, "", said)
    return text.label(said)
