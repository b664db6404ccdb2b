"""A byte-level BPE tokenizer, and a corpus tokenised once with it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from datasets import Dataset
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from tokenizers.trainers import BpeTrainer
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from onevec.data.batching import TokenisedCorpus
from onevec.data.corpus import CHUNK_ROWS, open_split, write_arrow
from onevec.data.packing import token_ids
from onevec.data.spelling import usual_spellings

TRAINING_ROWS = 1_000_000
# Like letter case, these differ from one writer to the next, and not with the meaning.
TYPOGRAPHY = {"[“”„«»]": '"', "[‘’‚]": "'", "[–—]": "-", "…": "...", r"\s+": " "}
_IDS = pa.list_(pa.int32())
SCHEMA = pa.schema(
    [("text", _IDS), ("target", _IDS), ("language", pa.string()), ("target_language", pa.string())]
)


def train_tokenizer(corpus: Dataset, size: int, lowercase: bool = False) -> PreTrainedTokenizerFast:
    """Learn merges from at most `TRAINING_ROWS` rows, spread evenly over the corpus."""
    tokenizer = Tokenizer(models.BPE())
    # Normalising inside the tokenizer gives every library that opens it the same tokens.
    steps = [normalizers.NFC(), normalizers.Strip()]
    if lowercase:
        steps += [normalizers.Replace(Regex(marks), plain) for marks, plain in TYPOGRAPHY.items()]
        steps.append(normalizers.Lowercase())
    tokenizer.normalizer = normalizers.Sequence(steps)
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = BpeTrainer(
        vocab_size=size,
        special_tokens=["<pad>", "<s>", "</s>", "<mask>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    stride = -(-len(corpus) // TRAINING_ROWS)
    chunks = corpus.select_columns(["text", "target"]).iter(CHUNK_ROWS)
    tokenizer.train_from_iterator(
        (chunk["text"][::stride] + chunk["target"][::stride] for chunk in chunks), trainer
    )
    tokenizer.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=[("<s>", 1), ("</s>", 2)]
    )
    targets = (text for chunk in corpus.iter(CHUNK_ROWS) for text in chunk["target"][::stride])
    # Among the tokenizer's settings, the list is saved and loaded wherever the tokenizer is.
    casing = {"capitalised_words": " ".join(usual_spellings(targets))} if lowercase else {}
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        pad_token="<pad>",
        bos_token="<s>",
        eos_token="</s>",
        mask_token="<mask>",
        split_special_tokens=True,  # "</s>" in a user's sentence is text
        **casing,
    )


def tokenise_corpus(
    corpus: Dataset, tokenizer: PreTrainedTokenizerFast, max_tokens: int, path: Path
) -> int:
    """Write the corpus as token ids, and count the rows that passed `max_tokens`.

    A long sentence is cut, as in BiVaSE. A long pair is dropped, as in LARO: cutting would leave
    two sides that no longer translate each other.
    """
    too_long = 0

    def tables() -> Iterator[pa.Table]:
        nonlocal too_long
        for chunk in corpus.iter(CHUNK_ROWS):
            paired = bool(chunk["target"][0])
            texts = token_ids(tokenizer, chunk["text"], max_tokens + 1)
            targets: list[list[int]] = [[]] * len(texts)
            if paired:
                targets = token_ids(tokenizer, chunk["target"], max_tokens + 1)
            fits = np.maximum([*map(len, texts)], [*map(len, targets)]) <= max_tokens
            too_long += int((~fits).sum())
            for row in np.flatnonzero(~fits):
                del texts[row][-2]
            columns = [texts, targets, chunk["language"], chunk["target_language"]]
            table = pa.table(columns, schema=SCHEMA)
            yield table.filter(fits) if paired else table

    write_arrow(path, SCHEMA, tables())
    return too_long


def write_tokens(
    corpus: Path, tokenizer: PreTrainedTokenizerFast, max_tokens: int, folder: Path
) -> dict[str, int]:
    """Put the tokenizer and both splits' tokens into `folder`, and count the training split's."""
    tokenizer.save_pretrained(folder / "tokenizer")
    too_long, _ = (
        tokenise_corpus(open_split(corpus, split), tokenizer, max_tokens, folder / f"{split}.arrow")
        for split in ("train", "dev")
    )
    train = TokenisedCorpus(folder, "train")
    return {
        "vocabulary": len(tokenizer),
        "too_long": too_long,
        "rows": len(train),
        "text_tokens": int(train.texts.lengths.sum(dtype=np.int64)),
        "target_tokens": int(train.targets.lengths.sum(dtype=np.int64)),
    }


def load_tokenizer(tokens: Path) -> Any:
    return AutoTokenizer.from_pretrained(tokens / "tokenizer")
