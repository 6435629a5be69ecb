"""Runs a command on a terminal of 80 columns: terminal.py KEYS PROGRAM [ARGUMENT...]."""

import contextlib
import fcntl
import os
import struct
import subprocess
import sys
import termios


def main(keys: str, command: list[str]) -> int:
    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    child = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    os.write(ours, keys.encode())
    # Linux reports the end of a terminal as an error.
    with contextlib.suppress(OSError):
        while shown := os.read(ours, 4096):
            sys.stdout.buffer.write(shown)
    return child.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
