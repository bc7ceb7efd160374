"""Trains a tiny BERT from scratch. The arguments go to the repository's run.py."""

import json
import logging

import run
import synthetic

vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *synthetic.WORDS]
synthetic.lines("tiny/vocab.txt", vocabulary)
config = {
    "vocab_size": len(vocabulary),
    "hidden_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 32,
}
synthetic.lines("tiny/config.json", [json.dumps(config)])

rows = []
for _ in range(16):
    for word in synthetic.sentence().split():
        rows.append(f"{word} {'B-LOC' if word in ('house', 'river') else 'O'}")
    rows.append("")
for split in ("train", "dev", "test"):
    synthetic.lines(f"tiny/{split}.txt", rows)

# The loss is logged at this level, which run.py does not turn on.
logging.getLogger("tensorflow").setLevel(logging.INFO)
run.train_ner()
