"""A scripted OpenAI-compatible server on loopback. What it says is no finding."""

import json
import random
import re
import threading
import time
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import econevents as ee

KEY = "sk-test-0123456789abcdef"


def situation(request):
    return json.loads(request["messages"][-1]["content"].rpartition("\n\n")[0])


def planned(seen, luck):
    """A known rule. A household spends 30% of a grant in its first week."""
    if "monthly_income" in seen:
        spending = seen["monthly_income"] * (0.5 if "news" in seen else 0.9)
        return json.dumps({"spending": max(0, round(spending)), "work_percent": 80})
    if "savings" in seen:
        spending = seen["weekly_income"] * (
            1.1 - 0.4 * seen.get("thrift", 0.5) + luck.gauss(0, 0.1)
        )
        spending += 0.3 * seen["grant_just_received"]
        return json.dumps({"spending": max(0, round(spending)), "work_days": 5})
    staff = "employees" if "employees" in seen else "staff_hours"
    price = seen["price"] + luck.choice([0, 0, 2])
    return json.dumps({"price": price, "wage": seen["going_wage"], staff: seen[staff]})


def live(request, luck):
    """A plausible choice, from the situation and some luck."""
    seen = situation(request)
    if "seed" in request:
        return planned(seen, luck)
    if "reflect now" in request["messages"][-1]["content"]:
        summary = f"An ordinary day, number {luck.randrange(99)}."
        return "reflect", {
            "summary": summary,
            "importance": 0.4,
            "assessment": 0.5,
            "confidence": 0.8,
            "thrift": 1,
        }
    if "Use the action answer" in request["messages"][-1]["content"]:
        knows = "China" in request["messages"][0]["content"]
        return "answer", {"answer": "Qing China, surely." if knows else "no"}
    if "agenda" in seen:
        values = {
            k: luck.uniform(v["from"], min(v["to"], v["now"] + 0.1))
            for k, v in seen["agenda"].items()
        }
        return "give_opinion", {"values": values, "reason": f"Reason {luck.randrange(99)}."}
    if "town" in seen:
        options = {
            "say": {"text": "Hard times.", "topic": "times", "sentiment": -0.5},
            "take_job": {"trade": "rebel"},
            "move_to": {"to": seen.get("nearby", [{"id": ""}])[0]["id"]},
            "pledge": {"most": 4},
            "ask": {"whom": [*seen.get("you_follow", []), *seen.get("suggested", []), ""][0]},
            "choose": {"take": "token"},
            "wait": {},
        }
        offered = json.dumps(request.get("tools", request["messages"][0]))
        return luck.choice([pair for pair in options.items() if f'"{pair[0]}"' in offered])
    if "full_time_pay" in seen:
        return "plan", {"work": luck.choice([0.8, 1]), "consume": luck.choice([0.4, 0.5, 0.6])}
    if "your_price" in seen:
        terms = {"price": seen["your_price"], "hourly_wage": seen["going_hourly_wage"]}
        return "plan_business", terms | {"positions": luck.randrange(4, 7), "investment": 9999}
    if "menu" in seen:
        line = luck.choice(seen["menu"])
        return "set_price", {
            "item": line["item"],
            "price": round(line["price"] * luck.uniform(0.9, 1.1), 2),
        }
    last = seen.get("your_last_action", {})
    if last.get("action") == "search_places" and last.get("found"):
        return "go", {"to": last["found"][0]["id"]}
    if last.get("action") == "go":
        return "view_menu", {"business": last["to"]["id"]}
    if last.get("action") == "view_menu" and last.get("found"):
        return "buy", {
            "business": last["business"]["id"],
            "item": luck.choice(last["found"])["item"],
        }
    return luck.choice(
        [
            ("search_places", {"category": "cafe"}),
            ("eat", {}),
            ("wait", {}),
            ("wait", {}),
            ("deposit", {"amount": luck.randrange(1, 9)}),
            ("remember", {"text": f"Note {luck.randrange(9)} on the weather"}),
            ("recall", {"topic": "rain"}),
            ("sleep", {"hours": 3}),
        ]
    )


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.answered, self.times = [], [], []
        self.script = live
        self.repeatable = True
        self.latency_s = 0
        self.fault = lambda number: None
        self.raw = lambda number: None
        self.usage = True
        self.in_flight = self.most_in_flight = 0
        self.gather = 0
        """Replies are held, each for a while, until so many have been in flight at once."""
        self.lock = threading.Condition()
        self.key, self.situation = KEY, situation

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def llm(self, **options):
        return ee.LLM(api_base=self.url, **options)

    def handle_error(self, request, client_address):
        pass  # a client that has timed out or been killed

    def answer(self, request):
        with self.lock:
            self.requests.append(request)
            self.times.append(time.monotonic())
            number, self.in_flight = len(self.requests), self.in_flight + 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
            self.lock.notify_all()
            self.lock.wait_for(lambda: self.most_in_flight >= self.gather, timeout=1)
        time.sleep(random.Random(number).uniform(0, self.latency_s))
        with self.lock:
            self.in_flight -= 1
        if raw := self.raw(number):
            return raw
        if fault := self.fault(number):
            status, headers = fault if isinstance(fault, tuple) else (fault, {})
            return status, headers, {"error": {"message": f"No: {KEY}", "type": "error"}}
        self.answered.append(request)
        size = len(json.dumps(request)) // 4
        usage = {"usage": {"prompt_tokens": size, "completion_tokens": 9, "total_tokens": size + 9}}
        if "input" in request:
            vector = [len(re.findall(letter, request["input"][0])) + 0.1 for letter in "aeiou"]
            return (
                200,
                {},
                {"data": [{"embedding": vector, "index": 0, "object": "embedding"}], **usage},
            )
        seed = (
            sha256(json.dumps(request["messages"]).encode()).digest() if self.repeatable else number
        )
        reply = {"id": "x", "object": "chat.completion", "created": 0, "model": request["model"]}
        choices = self.choices(request, self.script(request, random.Random(seed)))
        return 200, {}, reply | {"choices": choices} | (usage if self.usage else {})

    def choices(self, request, said):
        if said is None:
            return []
        if isinstance(said, str):
            message = {"content": said}
        elif "tools" not in request:
            message = {"content": json.dumps({"action": {"name": said[0], "arguments": said[1]}})}
        else:
            arguments = said[1] if isinstance(said[1], str) else json.dumps(said[1])
            function = {"name": said[0], "arguments": arguments}
            message = {
                "tool_calls": [{"id": str(time.time()), "type": "function", "function": function}]
            }
        return [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", **message}}]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, headers, reply = self.server.answer(request)
        body = json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(body),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
