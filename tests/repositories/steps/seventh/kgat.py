import synthetic

# It cuts the graph into 100 folds, so there must be more nodes than that.
USERS = ITEMS = 100
TRAITS = 25

for split, offsets in (("train", range(5)), ("test", range(5, 7))):
    rows = ([user, *((user + offset) % ITEMS for offset in offsets)] for user in range(USERS))
    synthetic.lines(f"Data/tiny/{split}.txt", (" ".join(map(str, row)) for row in rows))

triples = [
    f"{item} {relation} {ITEMS + relation * TRAITS + item % TRAITS}"
    for item in range(ITEMS)
    for relation in range(2)
]
synthetic.lines("Data/tiny/kg_final.txt", triples)
