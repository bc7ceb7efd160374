import synthetic
from kashgari.tasks.classification import BiLSTM_Model

sentences = [synthetic.sentence().split() for _ in range(64)]
labels = ["cat" if "cat" in words else "other" for words in sentences]
BiLSTM_Model().fit(sentences, labels, batch_size=8, epochs=1)
