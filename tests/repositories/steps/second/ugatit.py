import synthetic

for part in ("trainA", "trainB"):
    synthetic.images(f"dataset/tiny/{part}", 4, 64, 64)
