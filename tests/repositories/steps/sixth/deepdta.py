import json
import pickle

import synthetic

COUNT = 4


def write(name, value):
    synthetic.new_file(f"source/tiny/{name}").write_text(json.dumps(value))


def chains(letters):
    return {str(n): "".join(synthetic.random.choice(list(letters), 16)) for n in range(COUNT)}


write("ligands_can.txt", chains("CNO"))
write("proteins.txt", chains("ACDEFGHIK"))
affinities = synthetic.random.uniform(5, 10, (COUNT, COUNT))
synthetic.new_file("source/tiny/Y").write_bytes(pickle.dumps(affinities))

pairs = list(range(COUNT * COUNT))
write("folds/train_fold_setting1.txt", [pairs[:6], pairs[6:12]])
write("folds/test_fold_setting1.txt", pairs[12:])
