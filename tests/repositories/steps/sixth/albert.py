import synthetic

# A sentence a line, and an empty line after each document.
documents = ("".join(synthetic.sentence() + "\n" for _ in range(8)) for _ in range(4))
synthetic.lines("tiny/corpus.txt", documents)
