import synthetic

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
synthetic.lines("tiny/vocab.txt", SPECIAL + synthetic.WORDS)
synthetic.lines("tiny/corpus/text.txt", (synthetic.sentence() for _ in range(1000)))
