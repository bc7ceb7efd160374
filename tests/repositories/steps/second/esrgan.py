import synthetic

synthetic.images("data/DIV2K/DIV2K800_sub", 4, 128, 128)
synthetic.images("data/DIV2K/DIV2K800_sub_bicLRx4", 4, 32, 32)
synthetic.configure("configs/psnr.yaml", "batch_size: 16", "batch_size: 2")
synthetic.configure("configs/psnr.yaml", "nb: 23", "nb: 1")
