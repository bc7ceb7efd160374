import numpy as np
import synthetic

VOCABULARY = 20
WIDTH = 50


def title():
    return ",".join(map(str, synthetic.random.randint(0, VOCABULARY, 10)))


for name in ("train", "test"):
    # Every user needs a click to have a history.
    rows = (f"{user}\t{title()}\t{title()}\t{click}" for user in range(8) for click in (0, 1))
    synthetic.lines(f"data/news/{name}.txt", rows)

for name in ("news/word_embeddings", "kg/entity_embeddings_TransE"):
    vectors = synthetic.random.normal(0, 0.1, (VOCABULARY, WIDTH)).astype("float32")
    np.save(f"data/{name}_{WIDTH}.npy", vectors)
