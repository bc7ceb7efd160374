import struct

import synthetic

SIDE = 1056  # more than twice the training patch


def dng(path):
    """Writes a Bayer image. LibRaw goes by a file's content, whatever its name."""
    data = synthetic.random.randint(512, 4096, (SIDE, SIDE)).astype("<u2").tobytes()
    byte, short, long = 1, 3, 4
    tags = [
        (254, long, 1, 0),  # the main image
        (256, long, 1, SIDE),
        (257, long, 1, SIDE),
        (258, short, 1, 16),  # bits
        (259, short, 1, 1),  # not compressed
        (262, short, 1, 32803),  # a colour filter array
        (273, long, 1, 8),  # where the data starts
        (277, short, 1, 1),  # samples in a pixel
        (279, long, 1, len(data)),
        (33421, short, 2, 0x00020002),  # the filter's size
        (33422, byte, 4, 0x02010100),  # red, green, green, blue
        (50706, byte, 4, 0x00000401),  # DNG 1.4
    ]
    header = b"II" + struct.pack("<HI", 42, 8 + len(data))
    table = struct.pack("<H", len(tags)) + b"".join(struct.pack("<HHII", *tag) for tag in tags)
    synthetic.new_file(path).write_bytes(header + data + table + bytes(4))


dng("dataset/Sony/short/00001_00_0.1s.ARW")
dng("dataset/Sony/long/00001_00_10s.ARW")
