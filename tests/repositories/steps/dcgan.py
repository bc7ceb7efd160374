import synthetic

synthetic.images("data/noise", 8, 32, 32)
