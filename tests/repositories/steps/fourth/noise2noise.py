import synthetic

synthetic.images("tiny", 4, 32, 32)
