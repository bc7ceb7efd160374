"""Enough lines for two record files: with only one, the script keeps none for training."""

import synthetic

synthetic.lines("tiny/text.txt", (synthetic.sentence(18) for _ in range(7500)))
