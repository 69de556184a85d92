"""Stands in for your server. Set URL and KEY, run it beside record.html, and open http://127.0.0.1:8001/."""

import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import requests


class Relay(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply("text/html", Path("record.html").read_text())

    def do_POST(self):
        result = requests.post(
            f"{os.environ['URL']}/api/v1/responses/",
            headers={"Authorization": f"Bearer {os.environ['KEY']}", "Prefer": "wait=60"},
            files={"audio": self.rfile.read(int(self.headers["Content-Length"]))},
            data={"test_taker": "cleo"},  # take it from your own login, never from the request
            timeout=90,
        ).json()
        if result.get("scores"):
            self.reply("text/plain", f"Delivery: {result['scores']['delivery']}")
        elif result.get("reason"):
            self.reply("text/plain", f"No score: {result['reason']['message']}")
        else:
            self.reply("text/plain", result.get("detail", "Your answer is saved, and will be scored soon."))

    def reply(self, media_type, text):
        self.send_response(200)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.end_headers()
        self.wfile.write(text.encode())


ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", 8001))), Relay).serve_forever()
