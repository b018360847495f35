"""Tiny models of the real architectures, and a toy corpus that they can learn in seconds."""

import itertools

from explorer.core.records import LabelledPost, Span
from explorer.data.labelled import write_labelled

EVIDENCE = {"i cry daily.": "crying", "i hate myself.": "self_dislike", "never any sleep.": "sleep_changes"}
FILLER = ["the bus is late.", "we like tea.", "it is sunny.", "the dog ran."]


def posts(source="toy"):
    made = [LabelledPost("", f"{a} {b}", False) for a, b in itertools.permutations(FILLER, 2)]
    for (sentence, symptom), filler in itertools.product(EVIDENCE.items(), FILLER):
        for text in (f"{filler} {sentence}", f"{sentence} {filler}"):
            start = text.index(sentence)
            made.append(LabelledPost("", text, True, (Span(start, start + len(sentence), (symptom,)),)))
    return [LabelledPost(f"{source}-{n}", p.text, p.positive, p.spans, {"source": source}) for n, p in enumerate(made)]


def write_corpus(folder):
    write_labelled(folder / "train.jsonl", posts())
    write_labelled(folder / "dev.jsonl", posts()[::3])
    write_labelled(folder / "test.jsonl", posts()[1::3])
    return folder


def _tokenizer(template):
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast

    words = " ".join([*EVIDENCE, *FILLER, "explain symptom post: positive negative explanation:"]).split()
    vocabulary = {word: at for at, word in enumerate(dict.fromkeys(["<pad>", "</s>", "<unk>", "<s>", *words]))}
    backend = Tokenizer(models.WordLevel(vocabulary, unk_token="<unk>"))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    backend.post_processor = processors.TemplateProcessing(template, special_tokens=[("</s>", 1), ("<s>", 3)])
    names = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>", "bos_token": "<s>"}
    return PreTrainedTokenizerFast(tokenizer_object=backend, **names)


def write_bases(folder):
    import transformers as hf

    hf.set_seed(0)
    shared = {"vocab_size": 64, "pad_token_id": 0, "eos_token_id": 1}
    layers = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    t5 = hf.T5Config(
        d_model=64, d_ff=64, d_kv=16, num_heads=4, num_layers=1, dropout_rate=0, decoder_start_token_id=0, **shared
    )
    sides = {
        f"{side}_{name}": size
        for side in ("encoder", "decoder")
        for name, size in (("layers", 1), ("attention_heads", 4), ("ffn_dim", 64))
    }
    bart = hf.BartConfig(
        d_model=64, dropout=0, bos_token_id=3, decoder_start_token_id=1, forced_eos_token_id=None, **sides, **shared
    )
    made = {
        "t5": (hf.T5ForConditionalGeneration(t5), "$A </s>"),
        "bart": (hf.BartForConditionalGeneration(bart), "<s> $A </s>"),
        "bert": (hf.BertModel(hf.BertConfig(**layers, **shared)), "<s> $A </s>"),
        "mistral": (hf.MistralForCausalLM(hf.MistralConfig(num_key_value_heads=2, **layers, **shared)), "<s> $A"),
    }
    for name, (model, template) in made.items():
        model.save_pretrained(folder / name)
        _tokenizer(template).save_pretrained(folder / name)
    return {name: folder / name for name in made}
