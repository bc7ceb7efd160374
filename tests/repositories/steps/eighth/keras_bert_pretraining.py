import synthetic
from keras_bert import compile_model, gen_batch_inputs, get_base_dict, get_model

LENGTH = 16

tokens = get_base_dict()
for word in synthetic.WORDS:
    tokens[word] = len(tokens)
pairs = [[synthetic.sentence().split(), synthetic.sentence().split()] for _ in range(8)]
inputs, outputs = gen_batch_inputs(pairs, tokens, list(tokens), seq_len=LENGTH)

model = get_model(
    token_num=len(tokens),
    pos_num=LENGTH,
    seq_len=LENGTH,
    embed_dim=8,
    transformer_num=1,
    head_num=2,
    feed_forward_dim=16,
)
compile_model(model)
model.fit(inputs, outputs, batch_size=4)
