"""What the trusted side and a child say to each other.

Requests go down a socket, a line of JSON each. The child answers in its journal, a shared file
that outlives it, so a crash loses nothing written before and a record costs no system call.
The journal starts with the offset of its end. A record is a line that starts with its tag.
The child sends a one-byte cue on the socket when it wants the journal read.
"""

from grader.sandbox.wire import MAX_TEXT

HEADER_BYTES = 8
JOURNAL_BYTES = MAX_TEXT + 4096  # pages that are never written take no memory
OUT_OF_MEMORY = 86  # an exit status
MAX_FAILURES = 20  # for one cell
MAX_LACKS = 20  # for one statement or request
MAX_ASIDES = 1 << 16  # characters, for one cell
FLUSH = "\0"  # stands in an aside where stderr was flushed

# Cues, from the child
LISTENER = b"l"  # carries the seccomp listener
READY = b"r"  # the child is confined. What goes wrong before this is our fault
DONE = b"."  # the request is answered
FULL = b"+"  # the journal must be emptied before the child can go on
ASKING = b"?"  # the last record is a callback, and the child waits for its result

# Tags of records
VALUE = "="
ABSENT = "-"  # the name that was asked for is not defined
FAILURE = "!"
STATEMENT = "@"  # the index of the top-level statement that begins
OUTPUT = "o"
CUT = "x"  # some output was over the cap
ASIDE = "a"  # a copy of stderr. It can decide a mark, so the cap on output does not cut it
LACK = "l"
FILE = "f"
CALLBACK = "?"

# From the trusted side to the server
FORK = b"f"
REAP = b"k"
