"""Ending the program within a second of Ctrl-C, whatever it is computing."""

import os
import signal
import socket
import threading
import time

GRACE_SECONDS = 0.6  # for the ordinary way out, which tidies up
INTERRUPTED = 130  # the exit status


def exit_soon_after_ctrl_c() -> None:
    """Start a thread that ends the process if it lingers after Ctrl-C.

    Python acts on Ctrl-C only between compiled calls, and waits for its threads before it exits, so this
    thread hears of the signal directly. No file is harmed, since each is written whole or not at all.
    """
    listening, signalling = socket.socketpair()  # Windows allows only a socket here
    signalling.setblocking(False)
    signal.set_wakeup_fd(signalling.detach())

    def watch() -> None:
        while signal.SIGINT not in listening.recv(64):
            pass
        time.sleep(GRACE_SECONDS)
        os._exit(INTERRUPTED)

    threading.Thread(target=watch, name="Ctrl-C", daemon=True).start()
