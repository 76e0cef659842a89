"""The wheel's `npuprof` script, and `python -m npuprof`."""

import os
import signal
import sys

from ._command import COMMAND


def main() -> None:
    # Python ignores these, and a profiled program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(COMMAND, [str(COMMAND), *sys.argv[1:]])


if __name__ == "__main__":
    main()
