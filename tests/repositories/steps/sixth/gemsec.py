import synthetic

NODES = 30

edges = (f"{node},{(node + hop) % NODES}" for node in range(NODES) for hop in (1, 2))
synthetic.lines("tiny.csv", ["node_1,node_2", *edges])
