import synthetic

# A file's name holds its label.
for folder in ("train", "val"):
    for number, label in enumerate(["1+2", "3-4", "5+6", "7-8"]):
        synthetic.png(f"imgs/{folder}/{number}_{label}.png", synthetic.pixels(60, 180, 1))
