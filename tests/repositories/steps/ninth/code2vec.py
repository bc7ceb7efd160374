import synthetic

# The loss is printed after 100 batches, so an epoch has more than that.
METHODS = 500
PATHS = [str(number) for number in range(100, 110)]
NAMES = [f"get|{word}" for word in synthetic.WORDS]

pick = synthetic.random.choice


def method():
    contexts = [f"{pick(synthetic.WORDS)},{pick(PATHS)},{pick(synthetic.WORDS)}" for _ in range(5)]
    return " ".join([pick(NAMES), *contexts])


synthetic.lines("tiny/raw.txt", (method() for _ in range(METHODS)))
for name, entries in (("words", synthetic.WORDS), ("paths", PATHS), ("targets", NAMES)):
    synthetic.lines(f"tiny/{name}.txt", (f"{entry} 10" for entry in entries))

synthetic.configure("config.py", "self.TRAIN_BATCH_SIZE = 1024", "self.TRAIN_BATCH_SIZE = 4")
