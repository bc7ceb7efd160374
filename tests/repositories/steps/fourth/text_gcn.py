"""A corpus that is clean already, in place of the film reviews."""

import synthetic

parts = ["train"] * 20 + ["test"] * 4
synthetic.lines("data/mr.txt", [f"{row}\t{part}\t{row % 2}" for row, part in enumerate(parts)])
synthetic.lines("data/corpus/mr.clean.txt", [synthetic.sentence() for _ in parts])
