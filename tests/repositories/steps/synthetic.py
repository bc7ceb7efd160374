"""Makers of tiny data sets. Like the drivers, this runs on Python 3.6 with only numpy."""

import struct
import wave
import zlib
from pathlib import Path

import numpy as np

random = np.random.RandomState(0)

WORDS = "the a cat dog bird sees hears likes small green quick house river stone tree".split()


def new_file(path):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def pixels(height, width, channels=3):
    return random.randint(0, 256, (height, width, channels)).astype(np.uint8)


def png(path, image):
    """Writes rows of grey or RGB bytes."""
    image = np.atleast_3d(image).astype(np.uint8)
    height, width, channels = image.shape
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, {1: 0, 3: 2}[channels], 0, 0, 0),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in image)),
        b"IEND",
    ]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    new_file(path).write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def images(folder, count, height, width, channels=3):
    """Writes 0.png and so on, and returns their paths."""
    paths = [Path(folder, f"{number}.png") for number in range(count)]
    for path in paths:
        png(path, pixels(height, width, channels))
    return paths


def wav(path, seconds, rate=16000):
    """Writes a noisy tone, in mono."""
    time = np.arange(int(seconds * rate)) / rate
    sound = np.sin(2 * np.pi * random.uniform(200, 800) * time) + random.normal(0, 0.1, time.size)
    with wave.open(str(new_file(path)), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((sound * 20000).astype("<i2").tobytes())


def sentence(length=6):
    return " ".join(random.choice(WORDS, length))


def lines(path, rows):
    new_file(path).write_text("".join(f"{row}\n" for row in rows), encoding="utf-8")


def configure(path, old, new):
    """Changes a setting, as a README may tell users to."""
    text = Path(path).read_text(encoding="utf-8")
    if old not in text:
        raise ValueError(f"{path} does not hold {old!r}")
    Path(path).write_text(text.replace(old, new), encoding="utf-8")
