"""How a turn ended, and what opens the next one."""

from datetime import UTC, datetime

import pytest

from tests.support.fake_client import now_ms
from tests.support.in_process import only_session, summary

AUTHENTICATION = {"error": "authentication_failed"}


@pytest.fixture
def client(sandbox):
    client = sandbox.client("idle")
    client.transcript.prompt()
    return client


def user(log, text, **fields):
    log.record("user", message={"role": "user", "content": text}, **fields)


def test_a_finished_turn_gives_the_end_of_its_reply(client, log):
    log.reply("I tidied up.\n\nShall I push?")
    assert (only_session()["reply"], only_session()["asks"]) == ("Shall I push?", True)
    log.prompt()
    log.reply("Pushed.")
    assert (only_session()["reply"], only_session()["asks"]) == ("Pushed.", False)
    log.prompt()
    log.interrupt()
    assert (only_session()["reply"], only_session()["asks"]) == (None, None)


@pytest.mark.parametrize(
    ("status", "text", "fields", "error"),
    [
        (429, "Slow down", {}, "usage limit"),
        (429, "5-hour limit reached", {"apiError": None}, "usage limit"),
        (429, "API Error: Request rejected (429): Rate limit reached", {"apiError": None}, "throttled"),
        (429, "API Error: 429 Too many tokens per day", {"apiError": None}, "Too many tokens per day"),
        (429, "API Error: 429 Your plan has ended", {"apiError": None}, "Your plan has ended"),
        (429, "Out of usage · contact your admin", {}, "Out of usage · contact your admin"),
        (429, "API Error: 429", {"apiError": None, "quotaLimits": {"status": "allowed"}}, "throttled"),
        (529, "Try again", {}, "overloaded"),
        (None, "Login expired · Please run /login", AUTHENTICATION, "login expired"),
        (401, 'API Error: 401 {"error":{"message":"OAuth token has expired."}}', {}, "login expired"),
        (401, "API Error: 401 The AWS token is expired", AUTHENTICATION, "The AWS token is expired"),
        (None, "Invalid API key · Please run /login", {"error": None}, "Invalid API key · Please run /login"),
        (
            400,
            'Step 3: {"message":"timeout"} after 2 hosts',
            {},
            'Step 3: {"message":"timeout"} after 2 hosts',
        ),
        (400, "Top up", {"error": "billing_error"}, "no credit"),
        (
            400,
            "Context limit reached",
            {"error": "invalid_request", "apiError": "prompt_too_long"},
            "prompt too long",
        ),
        (None, "Prompt is too long", {"error": "invalid_request"}, "prompt too long"),
        (None, "Cut off", {"error": "max_output_tokens"}, "reply too long"),
        (429, "You've hit your monthly spend limit", {}, "You've hit your monthly spend limit"),
        (429, "You're out of extra usage", {"apiError": None}, "You're out of extra usage"),
        (429, "API Error: Long context needs credits", {"apiError": None}, "Long context needs credits"),
        (400, "Spend cap reached", {"error": "billing_error"}, "Spend cap reached"),
        (400, "API Error: 400 due to tool use. Run /rewind.", {}, "400 due to tool use. Run /rewind."),
        (404, 'API Error: 404 {"error":{"message":"model: x"},"request_id":"r"}', {}, "model: x"),
        (403, "Please run /login · API Error: 403 Not allowed", AUTHENTICATION, "Not allowed"),
        (401, "Invalid API key · Fix it", AUTHENTICATION, "Invalid API key · Fix it"),
        (413, "Request too large. Try a smaller file.", {}, "Request too large. Try a smaller file."),
        (None, "API Error: Against the policy (https://a.example/p).", {}, "Against the policy."),
        (400, "API Error: 400", {}, "API error 400"),
        (503, "API Error: 503 No load balancer", {}, "API error 503"),
        (500, "Broken", {"error": "server_error"}, "API error 500"),
    ],
)
def test_an_error_says_what_it_is(log, status, text, fields, error):
    log.api_error(status, text, **fields)
    session = only_session()
    assert (session["state"], session["error"], session["resets_at"]) == ("error", error, None)


def test_a_usage_limit_says_when_it_resets(log):
    resets_at = log.usage_limit(3600)
    assert only_session()["resets_at"] == resets_at


@pytest.mark.parametrize(
    ("text", "in_utc"),
    [
        ("You've hit your limit · resets 4:30pm (UTC)", "2025-12-30T16:30"),
        ("5-hour limit reached ∙ resets 12am (Asia/Tokyo)", "2025-12-30T15:00"),
        ("You've hit your limit · resets 9am (UTC)", "2025-12-31T09:00"),
        ("Weekly limit reached · resets Jan 2, 9am (UTC)", "2026-01-02T09:00"),
        ("You're out of extra usage · resets 4pm (UTC)", "2025-12-30T16:00"),
        ("You've hit your limit · resets 4pm (UTC) · or buy credits", "2025-12-30T16:00"),
        ("Claude AI usage limit reached|1767110400", "2025-12-30T16:00"),
        ("You've hit your limit · resets 9am (Moon/Base)", None),
    ],
)
def test_older_clients_give_the_reset_in_words(client, log, text, in_utc):
    client.update(startedAt=1)
    log.clock = datetime(2025, 12, 30, 12, tzinfo=UTC).timestamp
    log.api_error(429, text, apiError=None)
    expected = in_utc and datetime.fromisoformat(f"{in_utc}Z").timestamp() * 1000
    assert (only_session()["error"], only_session()["resets_at"]) == ("usage limit", expected)


@pytest.fixture
def beside_subagent(client, log):
    """The turn is over, and a subagent keeps the status at `busy` whatever happens."""
    client.set_status("busy", age=5)
    log.subagent(task="a1")
    log.reply()
    assert summary() == ["idle a1"]


@pytest.mark.parametrize(
    ("text", "fields", "state"),
    [
        ("Fix it", {"hookFeedback": {"event": "Stop"}}, "working"),
        ("Stop hook feedback:\nFix it", {}, "working"),
        ("Look again", {"turnOrigin": "scheduled"}, "working"),
        ("Go on", {"origin": {"kind": "auto-continuation"}}, "working"),
        ("<system-reminder>Context</system-reminder>", {}, "idle"),
    ],
)
def test_a_hidden_message_opens_a_turn_if_something_sent_it(log, beside_subagent, text, fields, state):
    user(log, text, isMeta=True, **fields)
    assert summary() == [f"{state} a1"]


def test_a_command_that_the_client_runs_itself_opens_no_turn(client, log, beside_subagent):
    client.update(promptedAt=now_ms())
    user(log, "/audit", origin={"kind": "human"})
    log.record(
        "system", subtype="local_command", content="<local-command-stdout>Running</local-command-stdout>"
    )
    assert summary() == ["idle a1"]


def test_a_shell_command_opens_a_turn_only_if_the_model_gets_its_output(log, beside_subagent):
    log.prompt("Taken back by Esc")
    user(log, "<bash-input>ls</bash-input>")
    user(log, "<bash-stdout>cart.py</bash-stdout>")
    assert summary() == ["idle a1"]
    user(log, "<bash-stdout>cart.py</bash-stdout>", turnOrigin="human")
    assert summary() == ["working a1"]


def test_an_interruption_that_was_queued_goes_to_the_model_and_opens_a_turn(log, beside_subagent):
    """Esc at a `!` command, with a message queued, puts both of its records in the queue."""
    log.interrupt()
    assert summary() == ["idle a1"]
    user(log, "<bash-input>make</bash-input>", turnOrigin="human")
    user(log, "[Request interrupted by user]", turnOrigin="human")
    assert summary() == ["working a1"]
