import synthetic

for split, items in (("train", range(6)), ("test", range(6, 8))):
    rows = [[user] + [(user * 3 + item) % 120 for item in items] for user in range(40)]
    synthetic.lines(f"Data/tiny/{split}.txt", [" ".join(map(str, row)) for row in rows])
