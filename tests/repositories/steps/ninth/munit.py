import synthetic

for domain in ("trainA", "trainB"):
    synthetic.images(f"dataset/tiny/{domain}", 2, 128, 128)
