"""A unigram tokenizer that reads `Élet`, `ÉLET` and `elet` alike."""

from string import printable

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from transformers import PreTrainedTokenizerFast

from onevec.data.tokenizer import TYPOGRAPHY

FOLDED = {"[\u0300-\u036f]": "", "ł": "l", "ı": "i", "ø": "o", "ß": "ss", "œ": "oe", "æ": "ae"}
UNSEEN = {r"[\u00ad\u200b\u200e\u200f\u2060\ufeff]": ""}
SPECIAL = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
RARE, NEVER = -20.0, -200.0  # log probabilities


def folding() -> normalizers.Normalizer:
    changes = (FOLDED | UNSEEN | TYPOGRAPHY).items()
    steps = [normalizers.Replace(Regex(marks), plain) for marks, plain in changes]
    return normalizers.Sequence(
        [normalizers.NFKD(), normalizers.Lowercase(), *steps, normalizers.NFC()]
    )


def folding_tokenizer(log_probabilities: dict[str, float]) -> PreTrainedTokenizerFast:
    """Its tokens are the special ones, then these, and then characters and bytes for the rest."""
    # With every plain character at hand, "<s>" in a sentence is cheaper to spell than to match.
    spare = {c: RARE for c in "▁" + printable[:94].lower() if c not in log_probabilities}
    scores = dict.fromkeys(SPECIAL.values(), NEVER) | log_probabilities | spare
    scores |= dict.fromkeys(BYTES, NEVER)
    tokenizer = Tokenizer(models.Unigram(list(scores.items()), unk_id=3, byte_fallback=True))
    tokenizer.normalizer = folding()
    splits = [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(splits)
    tokenizer.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=[("<s>", 1), ("</s>", 2)]
    )
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    tokenizer.decoder = decoders.Sequence(steps)
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, split_special_tokens=True, **SPECIAL)
