import synthetic
from data import vocab_build

TAGS = ["B-PER", "I-PER", "O", "B-LOC", "I-LOC", "O"]
sentences = [
    "".join(f"{chr(0x4E00 + synthetic.random.randint(20))}\t{tag}\n" for tag in TAGS)
    for _ in range(8)
]
for part in ("train", "test"):
    synthetic.lines(f"tiny/{part}_data", sentences)
vocab_build("tiny/word2id.pkl", "tiny/train_data", 1)
