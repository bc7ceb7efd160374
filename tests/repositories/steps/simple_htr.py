"""Pictures of words, laid out as the IAM database is."""

import synthetic

rows = []
for number, word in enumerate(synthetic.WORDS):
    name = f"a01-000-00-{number:02}"
    synthetic.png(f"iam/img/a01/a01-000/{name}.png", synthetic.pixels(32, 100, 1))
    rows.append(f"{name} ok 128 0 0 100 32 NN {word}")
synthetic.lines("iam/gt/words.txt", rows)
