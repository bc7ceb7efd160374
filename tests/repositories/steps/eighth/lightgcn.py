import synthetic

# It cuts the graph of users and items into 100 parts.
COUNT = 100

for split, offsets in (("train", (0, 1, 7, 20)), ("test", (3,))):
    rows = ([user, *((user + offset) % COUNT for offset in offsets)] for user in range(COUNT))
    synthetic.lines(f"Data/tiny/{split}.txt", (" ".join(map(str, row)) for row in rows))
