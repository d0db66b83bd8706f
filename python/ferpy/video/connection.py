"""Opening cameras, addresses and pipes, and telling live ones from recordings."""

import os
import stat
import sys
import time

import av
from av.container import InputContainer

from ferpy import ffmpeg
from ferpy.names import unreadable
from ferpy.video.decoder import QUICK_START, Decoder
from ferpy.video.feed import Feed
from ferpy.video.live import Live
from ferpy.video.pipe import Pipe
from ferpy.video.screen import Screen
from ferpy.video.source import Source

# Not "file": a server's playlist must not read this machine's files.
_HTTP = "http,https,httpproxy,tcp,tls,crypto"
_RTSP = "rtp,srtp,tcp,tls,udp"
_WATCHED_SECONDS = 0.5  # at a time, to see how fast a server sends
_BACKLOG_SECONDS = 12  # of video: more than a live server has in store
_LIVE_SPEED = 1.5  # times real time, which allows for jitter


def open_live(live: Live, threads: int) -> Source:
    screen = Screen()
    decoder = _connect(live, screen)
    if _is_finite(decoder, live) if live.finite is None else live.finite:
        decoder.threads = threads  # a live one keeps to one, since each delays it by a frame
        return decoder

    def reconnect() -> Decoder | None:
        if _is_pipe(live):
            return None
        again = _connect(live, screen)
        if again.format == "hls" and again.has_length:  # the broadcast is over
            again.close()
            return None
        return again

    return Feed(decoder, reconnect, live.timeout, live.reconnect)


def _connect(live: Live, screen: Screen) -> Decoder:
    try:
        if _is_pipe(live):
            return Pipe(live)
        if not live.scheme:
            return Decoder(open_camera(live), live.name, screen=screen)
        decoder = Decoder(_open_address(live), live.name, screen=screen)
        is_whole_mp4 = decoder.format == "mov" and decoder.has_length
        if is_whole_mp4 and (decoder.read_ahead() is None or decoder.damage):
            decoder.close()  # its index comes last, and the server cannot go back
            with _open_address(live, format="data") as download:
                whole = ffmpeg.open_spooled(map(bytes, download.demux()))
            decoder = Decoder(whole, live.name, screen=screen)
        return decoder
    # FFmpeg's errors hold the address, so none may become the cause or the context of ours.
    except av.ExitError:
        reason = None
    except av.FFmpegError as error:
        reason = str(error.strerror)
    if reason is None:
        raise TimeoutError(f"{live.name}: cannot be opened (no answer in {live.timeout:g} s)")
    advice = "" if live.scheme or _is_pipe(live) else "; is it plugged in, and free?"
    raise OSError(f"{live.name}: cannot be opened ({reason}){advice}")


def _is_finite(decoder: Decoder, live: Live) -> bool:
    if not live.scheme:
        return _is_pipe(live)
    if decoder.format == "mpjpeg":
        return False
    if decoder.has_length or decoder.format in ("hls", "rtsp"):
        return decoder.has_length
    return decoder.has_size or _outruns_the_clock(decoder)


def _outruns_the_clock(decoder: Decoder) -> bool:
    """A live server sends the few seconds that it has in store, and then keeps to real time."""
    earlier, since = 0.0, time.monotonic()
    while (seconds := decoder.read_ahead()) is not None and seconds < _BACKLOG_SECONDS:
        if (waited := time.monotonic() - since) > _WATCHED_SECONDS:
            if seconds - earlier < _LIVE_SPEED * waited:
                return False
            earlier, since = seconds, since + waited
    return True


def open_camera(live: Live) -> InputContainer:
    options = {"video_size": "640x480"}  # a driver takes its nearest
    if sys.platform == "darwin":
        driver, device = "avfoundation", f"{live.text}:none"
        options["framerate"] = "30"
    else:
        driver, device = "v4l2", f"/dev/video{live.text}" if live.is_camera_number else live.text
    return ffmpeg.open_container(device, "none", options, format=driver)


def _open_address(live: Live, format: str | None = None) -> InputContainer:
    address = live.scheme + live.text[len(live.scheme) :]  # FFmpeg knows only lower case
    options = QUICK_START | (_certificates() if live.scheme.endswith("s") else {})
    if live.scheme.startswith("rtsp"):
        protocols = _RTSP
        options |= {"rtsp_flags": "prefer_tcp", "allowed_media_types": "video"}
    else:
        protocols = _HTTP
    return ffmpeg.open_container(address, protocols, options, format=format, timeout=live.timeout)


def _certificates() -> dict[str, str]:
    """FFmpeg checks none unless asked, and its wheel does not know where this system has them."""
    import ssl

    authorities = ssl.get_default_verify_paths().cafile
    return {"tls_verify": "1"} | ({"ca_file": authorities} if authorities else {})


def _is_pipe(live: Live) -> bool:
    if live.is_camera_number or live.scheme:
        return False
    try:
        return live.text == "-" or not stat.S_ISCHR(os.stat(live.text).st_mode)
    except OSError as error:
        raise unreadable(error, live.text) from None
