"""Writes digits in the USPS format, whose first and last lines hold no sample."""

import synthetic

for split in ("train", "test"):
    rows = ([number % 10, *synthetic.random.uniform(0, 2, 256)] for number in range(30))
    samples = (" ".join(map(str, row)) for row in rows)
    synthetic.lines(f"data/usps/usps_{split}.jf", ["10 256", *samples, "-1"])
