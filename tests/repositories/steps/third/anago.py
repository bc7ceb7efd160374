import anago
import synthetic

sentences = [synthetic.sentence().split() for _ in range(8)]
tags = [["B-PER", "I-PER", "O", "O", "B-LOC", "O"] for _ in sentences]
anago.Sequence().fit(sentences, tags, epochs=1, batch_size=4)
