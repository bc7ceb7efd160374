"""A ring of papers in Cora's layout. The script's splits need 1500 of them."""

import synthetic

COUNT = 1500
words = synthetic.random.randint(1, 3, (COUNT, 8))
papers = (f"{n} {' '.join(map(str, row))} topic{n % 3}" for n, row in enumerate(words))
synthetic.lines("kegra/data/cora/cora.content", papers)
synthetic.lines("kegra/data/cora/cora.cites", (f"{n} {(n + 1) % COUNT}" for n in range(COUNT)))
