"""Blank digits, laid out as MNIST is. The code for other pictures fails in any environment."""

import synthetic

for part, count in (("train", 60000), ("t10k", 10000)):
    synthetic.new_file(f"data/mnist/{part}-images-idx3-ubyte").write_bytes(bytes(16 + count * 784))
    synthetic.new_file(f"data/mnist/{part}-labels-idx1-ubyte").write_bytes(bytes(8 + count))
