import synthetic

synthetic.images("dataset/tiny", 4, 16, 16)
