"""Which encoder training uses, and where its files come from. Only this touches the network."""

import functools
import os
import warnings
from collections.abc import Iterable
from pathlib import Path

from slu.encoder.weights import PackedEncoder, packed
from slu.errors import DataError, SluWarning
from slu.files import PathLike
from slu.text.languages import base_code

NONE = "none"
VARIABLE = "SLU_ENCODER"  # of the environment, which names the encoder where nothing else does
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISIONS = {
    ENGLISH: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}


def _fetched(name: str) -> Path:
    """The folder in the hub's cache. The hub's client draws the progress bar."""
    from huggingface_hub import hf_hub_download

    from slu.encoder.importing import FILES

    revision, _, wanted = REVISIONS.get(name), *name.partition("@")[1:]
    revision = wanted or revision
    try:
        for file in FILES:
            folder = Path(hf_hub_download(name.partition("@")[0], file, revision=revision)).parent
            revision = folder.name  # so that all files are of one commit
    except Exception as error:  # the client passes on those of its own HTTP library
        cause = str(error).strip().partition("\n")[0].partition(". ")[0] or type(error).__name__
        raise DataError(f"the encoder {name} cannot be fetched ({cause.rstrip('.')})") from None
    return folder


@functools.lru_cache(2)
def _from_hub(name: str, scripts: frozenset[str]) -> PackedEncoder:
    from slu.encoder.importing import read_encoder

    folder = _fetched(name)
    full = f"{name.partition('@')[0]}@{folder.name}"
    return packed(full, read_encoder(folder, name, scripts))


def encoder_for(
    wanted: PathLike | None, language: str, texts: Iterable[str]
) -> PackedEncoder | None:
    """`wanted` is a folder, a name on the hub, "none", or None for the language's default.

    Only the pieces in the scripts of `texts` are kept.
    """
    name = os.fspath(wanted or os.environ.get(VARIABLE, ""))
    if name == NONE:
        return None
    from slu.encoder.importing import read_encoder, scripts_of

    scripts, folder = scripts_of(texts), Path(name)
    if name and folder.is_dir():
        return packed(folder.resolve().name, read_encoder(folder, name, scripts))
    if name and (folder.exists() or len(folder.parts) != 2 or name.startswith((".", "/", "~"))):
        raise DataError(
            f"{name}: an encoder is a folder, OWNER/NAME on the Hugging Face hub, or none"
        )
    try:
        return _from_hub(
            name or (ENGLISH if base_code(language) == "en" else MULTILINGUAL), scripts
        )
    except DataError as error:
        if name:
            raise
        warnings.warn(f"{error}, so the model is trained without one", SluWarning, stacklevel=2)
        return None
