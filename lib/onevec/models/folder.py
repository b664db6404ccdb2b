"""A model on disk: a sentence-transformers folder, with our other parts in files beside it."""

import hashlib
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import nn
from transformers import (
    MODEL_MAPPING,
    AutoConfig,
    AutoModel,
    AutoTokenizer,
    PreTrainedTokenizerFast,
    logging,
)

from onevec.data.packing import pack
from onevec.errors import ForeignModel, OnevecError
from onevec.files import contents, read_json, recover, replacing, sha256, stamp, write_json
from onevec.models.architecture import Architecture, Pooling
from onevec.models.autoencoder import Autoencoder
from onevec.models.eight_bit import has_8_bits, read_weights
from onevec.models.encoder import TokenWeights, in_memory, pool
from onevec.models.location import BUNDLED, DESCRIPTION, VERBATIM
from onevec.models.rotary import RotaryLatent

FORMAT_VERSION = 3
_OWN_NAME = re.compile(
    r"(config|modules|onevec|sentence_bert_config|tokenizer|tokenizer_config)\.json"
    r"|(model|variance|decoder|token_weights)(\.int8)?\.safetensors|(.*/)?\.DS_Store"
    r"|\d_(WordWeights|Pooling|RotaryPooling|Dense|LayerNorm)"
    r"(/config\.json|/model(\.int8)?\.safetensors)?"
)
_KEPT = ("README.md", "training")  # a bundled model's card and record, which saving carries over
# Earlier releases saved any word for these choices, and trained it as the one given here.
_TRAINED_AS = {"pooling": "first", "latent": "linear", "decoder": "gru"}
_OURS = {"RotaryPooling": "onevec.models.rotary.RotaryPooling"}  # so that no mean stands in for it
_POOLING_MODES = {"mean": "mean_tokens", "max": "max_tokens", "first": "cls_token"}


def _stock_modules(model: Autoencoder) -> dict[str, tuple[dict[str, Any], nn.Module | None]]:
    """What follows the encoder in sentence-transformers: folder name to (config, weights)."""
    a, latent = model.architecture, model.latent
    if isinstance(latent, RotaryLatent):
        return {"1_RotaryPooling": ({}, model.rotary)}
    modules: dict[str, tuple[dict[str, Any], nn.Module | None]] = {}
    if (pooling := a.pooling) == "weighted":
        modules["WordWeights"], pooling = ({}, None), "mean"
    modes = {f"pooling_mode_{mode}": pooling == name for name, mode in _POOLING_MODES.items()}
    modules["Pooling"] = {"word_embedding_dimension": a.width, **modes}, None
    if a.latent != "point":
        identity = "torch.nn.modules.linear.Identity"  # the default would be tanh
        dense = {
            "in_features": a.width,
            "out_features": a.vector_width,
            "activation_function": identity,
        }
        modules["Dense"] = dense, nn.ModuleDict({"linear": latent.mean})
    if a.latent_norm:
        modules["LayerNorm"] = {"dimension": a.vector_width}, nn.ModuleDict({"norm": latent.norm})
    return {f"{number}_{name}": part for number, (name, part) in enumerate(modules.items(), 1)}


def _weight_files(model: Autoencoder) -> dict[str, nn.Module]:
    parts = {f"{name}/model": module for name, (_, module) in _stock_modules(model).items()}
    parts |= {"variance": model.latent.log_variance, "decoder": model.decoder}
    parts |= {"token_weights": model.token_weights}
    return {f"{name}.safetensors": module for name, module in parts.items() if module is not None}


def _word_weights(weights: TokenWeights, tokenizer: Any, half: bool) -> dict[str, Any]:
    """sentence-transformers reads them from its module's config, by token."""
    logs = weights.weight.detach().flatten()
    values = (weights.SCALE * (logs.half().float() if half else logs)).exp().tolist()
    tokens = tokenizer.convert_ids_to_tokens(range(len(values)))
    rounded = (float(f"{value:.7g}") for value in values)
    return {"vocab": tokens, "word_weights": dict(zip(tokens, rounded, strict=True))}


@contextmanager
def _no_progress_bars() -> Iterator[None]:
    """transformers draws one even for a model that takes a moment."""
    shown = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if shown:
            logging.enable_progress_bar()


def check_replaceable(folder: Path) -> None:
    """Saving replaces the whole folder, so it may hold a model and nothing else."""
    recover(folder.resolve())
    if folder.resolve() in (BUNDLED.resolve(), VERBATIM.resolve()):
        raise OnevecError(f"{folder} is a bundled model. Choose a new or empty folder.")
    others = contents(folder)
    if DESCRIPTION in others:
        parts = (path.relative_to(folder) for path in sorted(folder.rglob("*")))
        names = (part.as_posix() for part in parts if part.parts[0] not in _KEPT)
        others = [name for name in names if not _OWN_NAME.fullmatch(name)]
    if others:
        raise OnevecError(
            f"{folder} holds other files, such as {others[0]}. Choose a new or empty folder."
        )


@torch.no_grad()
def _check_stock_pooling(model: Autoencoder) -> None:
    """The folder holds a pooling's name and no code, so an edited one would be lost."""
    device, how = model.table.weight.device, model.architecture.pooling
    tokens = pack([[0, 1, 2], [2, 1]]).to(device)
    states = torch.arange(5.0 * model.architecture.width, device=device).view(5, -1).sin()
    weights = None if model.token_weights is None else model.token_weights(tokens.ids)
    own = model.pooled(states, tokens)
    stock = (
        model.rotary.pool(states, tokens) if model.rotary else pool(states, tokens, how, weights)
    )
    if own.shape != stock.shape or not torch.allclose(own, stock, atol=1e-5, equal_nan=True):
        choices = ", ".join(get_args(Pooling))
        raise OnevecError(f"This model's pooling is not {how!r}. A folder can hold: {choices}.")


def _save_tokenizer(tokenizer: PreTrainedTokenizerFast, folder: Path) -> None:
    """So that transformers 4 opens it too, and every library keeps `</s>` in a sentence as text."""
    tokenizer.save_pretrained(folder)
    settings = read_json(folder / "tokenizer_config.json") | {"split_special_tokens": True}
    if settings["tokenizer_class"] == "TokenizersBackend":
        settings["tokenizer_class"] = "PreTrainedTokenizerFast"
        # Version 4 overwrites the tokenizer's own setting with this one.
        first_step = tokenizer.backend_tokenizer.pre_tokenizer
        settings["add_prefix_space"] = getattr(first_step, "add_prefix_space", False)
    write_json(folder / "tokenizer_config.json", settings)


def save_folder(
    model: Autoencoder, tokenizer: PreTrainedTokenizerFast, folder: Path, half: bool = False
) -> None:
    """With `half`, weights are stored in fp16. The config says fp32, so they are loaded as that."""
    check_replaceable(folder)
    _check_stock_pooling(model)
    with _no_progress_bars(), replacing(folder) as scratch:
        model.encoder.save_pretrained(scratch)
        _save_tokenizer(tokenizer, scratch)
        listed = [{"path": "", "type": "Transformer"}]
        for name, (config, _) in _stock_modules(model).items():
            write_json(scratch / name / "config.json", config)
            listed.append({"path": name, "type": name.split("_")[1]})
        if model.token_weights is not None:
            config = _word_weights(model.token_weights, tokenizer, half)
            write_json(scratch / "1_WordWeights" / "config.json", config)
        modules = [
            {
                "idx": n,
                "name": str(n),
                "path": m["path"],
                "type": _OURS.get(m["type"], f"sentence_transformers.models.{m['type']}"),
            }
            for n, m in enumerate(listed)
        ]
        write_json(scratch / "modules.json", modules)
        limit = {"max_seq_length": model.architecture.max_tokens, "do_lower_case": False}
        write_json(scratch / "sentence_bert_config.json", limit)
        for name, module in _weight_files(model).items():
            # Copies, because cuDNN keeps a GRU's weights in one shared buffer.
            save_file(
                {k: v.to("cpu", copy=True) for k, v in module.state_dict().items()}, scratch / name
            )
        for path in scratch.rglob("*.safetensors") if half else []:
            save_file({k: v.half() for k, v in load_file(path).items()}, path, {"format": "pt"})
        description = {"format_version": FORMAT_VERSION, "architecture": asdict(model.architecture)}
        write_json(scratch / DESCRIPTION, description)
        for path in scratch.rglob("*.safetensors"):  # their library ignores the umask
            shutil.copymode(scratch / DESCRIPTION, path)
        for path in filter(Path.exists, (folder / name for name in _KEPT)):
            (shutil.copytree if path.is_dir() else shutil.copy2)(path, scratch / path.name)


def _architecture(fields: dict[str, Any]) -> Architecture:
    for name, trained in _TRAINED_AS.items():
        if fields[name] not in get_args(Architecture.__annotations__[name]):
            fields[name] = trained
    fields["target_languages"] = tuple(fields["target_languages"])
    return Architecture(**fields)


def load_folder(folder: Path) -> tuple[Autoencoder, PreTrainedTokenizerFast]:
    for _ in range(3):  # a save meanwhile would leave parts of two models
        before, loaded = stamp(folder), _read_folder(folder)
        if stamp(folder) == before:
            return loaded
    raise OnevecError(f"{folder} keeps changing while it is read. Load a copy of it.")


def _read_encoder(folder: Path) -> Any:
    with _no_progress_bars():
        if has_8_bits(path := folder / "model.safetensors"):
            config = AutoConfig.from_pretrained(folder)
            kind: Any = MODEL_MAPPING[type(config)]
            encoder, report = kind.from_pretrained(
                None, config=config, state_dict=read_weights(path), output_loading_info=True
            )
        else:
            encoder, report = AutoModel.from_pretrained(folder, output_loading_info=True)
    if missing := report["missing_keys"]:
        raise ValueError(f"model.safetensors lacks {min(missing)}")
    return in_memory(encoder)


def _read_folder(folder: Path) -> tuple[Autoencoder, PreTrainedTokenizerFast]:
    if not (folder / DESCRIPTION).is_file():
        kind = ForeignModel if (folder / "config.json").is_file() else OnevecError
        raise kind(f"{folder} is not a onevec model: it has no {DESCRIPTION}.")
    try:
        description = read_json(folder / DESCRIPTION)
        if (version := description["format_version"]) > FORMAT_VERSION:
            raise OnevecError(
                f"{folder} has format {version}, from a newer onevec. Upgrade onevec."
            )
        architecture = _architecture(description["architecture"])
        model = Autoencoder(architecture, _read_encoder(folder))
        for name, module in _weight_files(model).items():
            module.load_state_dict(read_weights(folder / name))
        for name in ("tokenizer.json", "tokenizer_config.json"):
            (folder / name).stat()  # without either, transformers makes up another tokenizer
        tokenizer: Any = AutoTokenizer.from_pretrained(folder)
    except OnevecError:
        raise
    except Exception as error:  # the three libraries raise many kinds, a bare Exception among them
        cause = str(error).strip().partition("\n")[0]
        raise OnevecError(f"The model in {folder} is damaged: {cause}") from error
    return model.eval(), tokenizer


def weights_hash(folder: Path) -> str:
    digests = "".join(sha256(path) for path in sorted(folder.rglob("*.safetensors")))
    return hashlib.sha256(digests.encode()).hexdigest()[:16]


def is_compact(folder: Path) -> bool:
    """Whether a model's weights are stored in fewer than 32 bits."""
    if has_8_bits(path := folder / "model.safetensors"):
        return True
    with safe_open(path, "pt") as file:
        return bool(file.get_slice(file.keys()[0]).get_dtype() != "F32")
