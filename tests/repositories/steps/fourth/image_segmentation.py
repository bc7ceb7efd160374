import synthetic

for path in synthetic.images("tiny/images", 4, 32, 32):
    synthetic.png(f"tiny/labels/{path.name}", synthetic.pixels(32, 32, 1) % 2)
