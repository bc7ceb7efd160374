import synthetic

CELLS = 40
rows = [["gene", *(f"cell{number}" for number in range(CELLS))]]
rows += [[f"gene{number}", *synthetic.random.poisson(5, CELLS)] for number in range(20)]
synthetic.lines("tiny.csv", (",".join(map(str, row)) for row in rows))
