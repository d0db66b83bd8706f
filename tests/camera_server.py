"""A network camera and a file server on loopback: camera_server.py FOLDER PORT [CERTIFICATE].

It is a process of its own, so that a test can kill it. It prints its port, and wants the user
"user" with the password "s3cr@t". FOLDER holds clip.264, of frames that each begin with a
delimiter and are shown in the order stored, and frame.jpg.
"""

import base64
import contextlib
import itertools
import signal
import socketserver
import ssl
import struct
import sys
import time
from pathlib import Path

RATE = 25
CREDENTIALS = "Basic " + base64.b64encode(b"user:s3cr@t").decode()
DELIMITER = b"\0\0\0\1\x09"
SESSION = b"v=0\r\ns=camera\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:v\r\n"


def paced(items):
    began = time.monotonic()
    for index, item in enumerate(items):
        time.sleep(max(0, began + index / RATE - time.monotonic()))
        yield item


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError):
            while line := self.rfile.readline().decode():
                method, path, self.protocol = line.split()
                lines = iter(lambda: self.rfile.readline().decode().strip(), "")
                self.headers = dict(line.split(": ", 1) for line in lines)
                if self.headers.get("Authorization") != CREDENTIALS:
                    self.reply({"WWW-Authenticate": 'Basic realm="camera"'}, b"", "401 No")
                elif method == "GET":
                    return self.get(path[1:].partition("?")[0])
                else:
                    self.rtsp(method)

    def reply(self, headers, body=None, status="200 OK"):
        headers |= {"CSeq": self.headers.get("CSeq", 0)}
        if body is not None:
            headers["Content-Length"] = len(body)
        lines = [f"{self.protocol} {status}", *(f"{k}: {v}" for k, v in headers.items()), "", ""]
        self.wfile.write("\r\n".join(lines).encode() + (body or b""))

    def get(self, path):
        how, _, name = path.partition("/")
        if how == "silent":
            time.sleep(60)
        elif how in ("mjpeg", "stalling"):
            self.reply({"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
            jpeg = (FOLDER / "frame.jpg").read_bytes()
            head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
            for _ in paced(range(20 if how == "stalling" else 10**6)):
                self.wfile.write(head + jpeg + b"\r\n")
            time.sleep(60)
        elif how == "endless":
            self.reply({})
            for frame in paced(itertools.cycle(frames())):
                self.wfile.write(frame)
        elif not (FOLDER / name).is_file():
            self.reply({}, b"", "404 Not Found")
        else:
            data = (FOLDER / name).read_bytes()
            self.reply(
                {"Connection": "close"} if how == "unsized" else {"Content-Length": len(data)}
            )
            self.wfile.write(data[: len(data) * 3 // 4] if how == "broken" else data)

    def rtsp(self, method):
        transport = {"Session": 1, "Transport": "RTP/AVP/TCP;unicast;interleaved=0-1"}
        self.reply(transport if method == "SETUP" else {}, SESSION * (method == "DESCRIBE"))
        sequence = itertools.count()
        for index, frame in enumerate(paced(itertools.cycle(frames())) if method == "PLAY" else ()):
            units = [unit.rstrip(b"\0") for unit in frame.split(b"\0\0\1")[1:]]
            for unit in units:
                kind, stamp = 96 | 128 * (unit is units[-1]), index * 90000 // RATE
                packet = struct.pack(">BBHII", 128, kind, next(sequence) % 2**16, stamp, 1) + unit
                self.wfile.write(struct.pack(">cBH", b"$", 0, len(packet)) + packet)


def frames():
    return [DELIMITER + rest for rest in (FOLDER / "clip.264").read_bytes().split(DELIMITER)[1:]]


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True


if __name__ == "__main__":
    signal.alarm(120)  # in case its test dies first
    FOLDER = Path(sys.argv[1])
    with Server(("127.0.0.1", int(sys.argv[2])), Handler) as server:
        if sys.argv[3:]:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(sys.argv[3])
            server.socket = context.wrap_socket(server.socket, server_side=True)
        print(server.server_address[1], flush=True)
        server.serve_forever()
