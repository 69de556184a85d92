"""Prints the webhooks that arrive at http://127.0.0.1:9000/. Set SECRET to the endpoint's signing secret first."""

import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        message = Webhook(os.environ["SECRET"]).verify(body, dict(self.headers))
        print(message["type"], message["data"]["id"], message["data"]["scores"], flush=True)
        self.send_response(204)
        self.end_headers()


ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", 9000))), Receiver).serve_forever()
