"""Writes what its Java extractor would: on each line, a method's name and its paths."""

import synthetic

NODES = ["Nm0", "Cal", "Ex", "Bk", "Mth"]


def name():
    return synthetic.sentence(2).replace(" ", "|")


def context():
    return ",".join([name(), "|".join(synthetic.random.choice(NODES, 3)), name()])


synthetic.lines(
    "tiny/raw.txt", (" ".join([name(), *(context() for _ in range(5))]) for _ in range(14))
)
synthetic.lines("tiny/words.txt", (f"{word} 1" for word in synthetic.WORDS))
synthetic.lines("tiny/nodes.txt", (f"{node} 1" for node in NODES))
