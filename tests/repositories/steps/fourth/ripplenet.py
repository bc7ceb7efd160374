import synthetic

ITEMS = 20
ratings = [f"{user}\t{item}\t{(user + item) % 2}" for user in range(10) for item in range(ITEMS)]
facts = [f"{item}\t{kind}\t{(item + kind + 1) % ITEMS}" for item in range(ITEMS) for kind in (0, 1)]
synthetic.lines("data/tiny/ratings_final.txt", ratings)
synthetic.lines("data/tiny/kg_final.txt", facts)
