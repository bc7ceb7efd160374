import synthetic
from textgenrnn import textgenrnn

texts = [synthetic.sentence() for _ in range(8)]
textgenrnn().train_on_texts(texts, batch_size=16, num_epochs=1, gen_epochs=0)
