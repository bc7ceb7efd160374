import synthetic

paths = synthetic.images("tiny", 4, 32, 64, channels=1)
synthetic.lines("tiny/labels.txt", (f"{path} {synthetic.sentence(1)}" for path in paths))
