import gzip
import struct

import synthetic


def write(name, shape, ten_items):
    """Writes an IDX file of bytes, in which ten items repeat."""
    header = struct.pack(f">HBB{len(shape)}I", 0, 8, len(shape), *shape)
    content = gzip.compress(header + ten_items * (shape[0] // 10), compresslevel=1)
    synthetic.new_file(f"data/mnist/{name}-idx{len(shape)}-ubyte.gz").write_bytes(content)


# The loader takes only MNIST's own sizes.
for part, count in (("train", 60000), ("t10k", 10000)):
    write(f"{part}-images", (count, 28, 28), synthetic.pixels(28, 28, 10).tobytes())
    write(f"{part}-labels", (count,), bytes(range(10)))
