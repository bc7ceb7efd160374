import synthetic

for person in ("ann", "bob"):
    synthetic.images(f"faces/{person}", 4, 160, 160)
