"""A synthetic OpenAI-compatible server, to follow docs/guides/tutorial-prompts.md with no model.

It calls a review positive or negative by counting words. Its answers depend on the model and on
the prompt, so that a sweep and an edit have something to show. They say nothing of real models.
"""

import argparse
import json
import re
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMON = {"great": 2, "love": 2, "good": 2, "perfect": 2, "excellent": 2, "happy": 2}
COMMON |= {"bad": -2, "terrible": -2, "awful": -2, "broke": -2, "useless": -2, "waste": -2}
RARE = {"sturdy": 2, "delighted": 2, "flawless": 2, "flimsy": -2, "regret": -2, "leaks": -2}
COMPLAINTS = dict.fromkeys(["late", "slow", "dented", "noisy", "pricey", "heavy", "fiddly"], -1)
MODELS = {"toy-small": COMMON | COMPLAINTS, "toy-large": COMMON | COMPLAINTS | RARE}


def answer(model, prompt):
    instructions, _, review = prompt.lower().rpartition("review:")
    words, known = re.findall(r"[a-z]+", review), MODELS[model]
    minds_negation = "negation" in instructions
    total = sum(
        known.get(word, 0) * (-1 if minds_negation and before == "not" else 1)
        for before, word in zip(["", *words], words, strict=False)
    )
    is_overruled = "any complaint" in instructions and not COMPLAINTS.keys().isdisjoint(words)
    verdict = "negative" if total < 0 or is_overruled else "positive" if total else "unsure"
    return verdict if "one word" in instructions else f"This review seems {verdict} to me."


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        model = request["model"]
        if model in MODELS:
            text = answer(model, "\n".join(one["content"] for one in request["messages"]))
            choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
            status, reply = 200, {"model": model, "choices": [choice]}
        else:
            status, reply = 404, {"error": {"message": f"The models are {' and '.join(MODELS)}."}}
        data = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8001)
    with Server(("127.0.0.1", parser.parse_args().port), Handler) as server:
        print(f"http://127.0.0.1:{server.server_port}/v1", flush=True)
        with suppress(KeyboardInterrupt):
            server.serve_forever()
