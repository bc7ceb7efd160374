import synthetic

synthetic.images("data/tiny", 4, 64, 64)
