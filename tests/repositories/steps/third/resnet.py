import synthetic

for part in ("train", "valid", "test"):
    for kind in ("cat", "dog"):
        synthetic.images(f"dataset/{part}/{kind}", 1, 32, 32)
