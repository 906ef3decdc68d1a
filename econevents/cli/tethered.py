"""The command line, for a process that the viewer starts. It stops when its input is closed.

Windows has no signal that asks a process to stop, and a viewer that is killed sends none. A pipe
closes in both cases, so the run always ends as after Ctrl-C, and can be resumed.
"""

import _thread
import os
import signal
import threading

from econevents.cli import main


def _interrupt_at_end(pipe: int) -> None:
    os.read(pipe, 1)
    _thread.interrupt_main()


if __name__ == "__main__":
    # On Windows, loading a library can hang while a thread waits on the standard input itself.
    tether = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # ignored in a background job
    threading.Thread(target=_interrupt_at_end, args=[tether], daemon=True).start()
    main()
