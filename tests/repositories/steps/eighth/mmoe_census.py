import gzip

import synthetic

MARRIAGE, HOUSEHOLD, INCOME = 7, 22, 41
# The script expects this category in the training set alone.
RARE = " Grandchild <18 ever marr not in subfamily"

for split in ("data", "test"):
    rows = synthetic.random.randint(0, 2, (200, 42)).tolist()
    for row in rows:
        row[MARRIAGE] = (" Divorced", " Never married")[row[MARRIAGE]]
        row[HOUSEHOLD] = RARE if split == "data" and row[HOUSEHOLD] else " Householder"
        row[INCOME] = (" - 50000.", " 50000+.")[row[INCOME]]
    with gzip.open(f"data/census-income.{split}.gz", "wt") as file:
        file.writelines(",".join(map(str, row)) + "\n" for row in rows)
