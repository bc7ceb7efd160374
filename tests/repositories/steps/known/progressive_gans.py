import synthetic

synthetic.images("tiny", 8, 16, 16)
small = "train.total_kimg = 1; G.fmap_max = D.fmap_max = 16"
synthetic.configure("config.py", "train.total_kimg = 12000", small)
