"""A mutation fuzzer for file readers. NERVURA_FUZZ sets the number of trials."""

import contextlib
import os
import tracemalloc

from nervura import NervuraError

TRIAL_COUNT = int(os.environ.get("NERVURA_FUZZ", 100))
MAX_PEAK_BYTES = 2e8
TOKENS = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"'#%,-.09;@[]{}|\\\xe9\xff"),
    *(b"->", b"nan", b"inf", b"1e999", b"-1", b"9" * 30, b"\n\n", b"\xef\xbb\xbf", "٣²".encode()),
]


def mutate_bytes(content, rng):
    """Delete, replace or repeat from one to four random ranges of `content`."""
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(content) + 1)
        stop = start + rng.choice([0, 1, 1, 3, 20, 1000])
        options = [b"", rng.choice(TOKENS), rng.choice(TOKENS), content[start:stop] * 3]
        content = content[:start] + rng.choice(options) + content[stop:]
    return content


def assert_reads_or_rejects(read_file, path, contents):
    """Assert that `read_file` returns or raises NervuraError on each content, in bounded memory."""
    for content in contents:
        path.write_bytes(content)
        tracemalloc.start()
        try:
            with contextlib.suppress(NervuraError):
                read_file(path)
            assert tracemalloc.get_traced_memory()[1] < MAX_PEAK_BYTES
        except BaseException as error:
            error.add_note(repr(content[:3000]))
            raise
        finally:
            tracemalloc.stop()
