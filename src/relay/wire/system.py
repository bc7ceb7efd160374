"""What the relay needs from the operating system. posix.py says what each function does."""

import sys

if sys.platform == "win32":
    from .windows import *  # noqa: F403
else:
    from .posix import *  # noqa: F403
