"""Opening a report in headless Chromium, from a server that offers the page and nothing else."""

import html
import json
import os
import re
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

CHROMIUM = shutil.which("chromium")
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--enable-logging=stderr",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    *["--no-sandbox"] * (os.geteuid() == 0),
]


def inspect(page):
    """What inspect.html finds at laptop and phone size, and the console's messages.

    A request that the page's security policy blocks is such a message, as is a malformed SVG.
    """
    files = {"/": Path(__file__).with_name("inspect.html"), "/report": page}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(files[self.path].read_bytes() if self.path in files else b"")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, TemporaryDirectory() as profile:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/"
        command = [CHROMIUM, *FLAGS, f"--user-data-dir={profile}", "--dump-dom", address]
        try:
            done = subprocess.run(command, capture_output=True, text=True, timeout=180, check=True)
        finally:
            server.shutdown()
    laptop, phone = json.loads(html.unescape(re.search("<output>(.*)</output>", done.stdout)[1]))
    return laptop, phone, re.findall(r".*:CONSOLE.*", done.stderr)
