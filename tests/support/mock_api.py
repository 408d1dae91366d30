"""A scripted stand-in for the Messages API."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4


def tool_call(tool, /, **arguments):
    """A reply that calls a tool."""
    return {"type": "tool_use", "id": f"toolu_{uuid4().hex[:24]}", "name": tool, "input": arguments}


class MockApi(ThreadingHTTPServer):
    """Serves on a listening socket while in `with`. `requests` holds the body of each one so far."""

    def __init__(self, listener):
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.url = "http://{}:{}".format(*listener.getsockname())
        self.requests = []
        self.title = "Sample session"
        self._scripts = {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()

    def script(self, prompt, *replies):
        """After a prompt with this text, a person's or a subagent's, gives these replies in turn.

        A reply is a text, a `tool_call`, a list of those, or an HTTP error status.
        Past the last one comes "Done."
        """
        self._scripts[prompt] = replies

    def reply_to(self, request):
        self.requests.append(request)
        if not request.get("tools"):  # the client's side errands, such as naming the session
            return json.dumps({"title": self.title})
        replies_given = 0
        for message in reversed(request["messages"]):
            if message["role"] == "assistant":
                replies_given += 1
            elif script := next(filter(None, map(self._scripts.get, _texts(message))), None):
                return script[replies_given] if replies_given < len(script) else "Done."
        return "Done."


def _texts(message):
    content = message["content"]
    if isinstance(content, str):
        return [content.strip()]
    return [block["text"].strip() for block in reversed(content) if block["type"] == "text"]


def _events(reply, model):
    blocks = reply if isinstance(reply, list) else [reply]
    stop_reason = "end_turn" if isinstance(blocks[-1], str) else "tool_use"
    usage = {"input_tokens": 10, "output_tokens": 10}
    message = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "model": model}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        *(event | {"index": index} for index, block in enumerate(blocks) for event in _block_events(block)),
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _block_events(content):
    if isinstance(content, str):
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": content}
    else:
        block = content | {"input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(content["input"])}
    return [
        {"type": "content_block_start", "content_block": block},
        {"type": "content_block_delta", "delta": delta},
        {"type": "content_block_stop"},
    ]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.reply_to(request) if request.get("stream") else 404
        if isinstance(reply, int):
            error = {"type": "error", "error": {"type": "api_error", "message": "scripted failure"}}
            self._send(reply, "application/json", json.dumps(error))
        else:
            # In one piece: only then does the client write a call to disk before it asks about it.
            events = _events(reply, request["model"])
            body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
            self._send(200, "text/event-stream", body)

    def _send(self, status, content_type, body):
        with contextlib.suppress(ConnectionError):  # the client was interrupted or ended
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        """Keeps requests out of the test's output."""
