import synthetic

synthetic.images("tiny", 4, 96, 96)
