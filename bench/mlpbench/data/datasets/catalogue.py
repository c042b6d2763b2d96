"""The named datasets: what they are, and where they come from."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_cache_path

from mlpbench.core.errors import InputError
from mlpbench.data.datasets import prepare
from mlpbench.data.datasets.collections import bundled_sets


@dataclass(frozen=True)
class Entry:
    paper: str
    about: str
    credit: str
    file: str
    prepare: Callable[[Sequence[Path], BinaryIO], None]
    upstream: str | None  # None where no server has the files, and only a mirror can give them
    sha256: dict[str, str]  # by upstream file name, in the order that `prepare` takes them
    checksum: str | None = None  # of the bundled data, once it is read; None where there is none
    is_default: bool = True  # whether its paper's experiments take it unasked
    archive: str | None = None  # a zip that holds the same files, for when `upstream` fails

    @property
    def bundled(self) -> bool:
        return self.checksum is not None


_UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases/"
_UCI_ARCHIVES = "https://archive.ics.uci.edu/static/public/"

CATALOGUE = {
    "ripley": Entry(
        "smoothing",
        "two Gaussian mixtures",
        "Ripley, 1994",
        "ripley.csv",
        prepare.ripley,
        "https://www.stats.ox.ac.uk/pub/PRNN/",
        {
            "synth.tr": "c0d3bbce9af4bfc22d5f225d903808e113638569b1751a4890feb02275005526",
            "synth.te": "2613336c967be84b57ee75bbc1a0ee0890e32a72ae0e0784fddf76426a226846",
        },
        checksum="3350be05ac0daf451c2315638c3321d508eec961467cc162ce28f83917bea3c9",
    ),
    "ionosphere": Entry(
        "smoothing",
        "radar returns",
        "Sigillito et al., 1989",
        "ionosphere.csv",
        prepare.ionosphere,
        _UCI + "ionosphere/",
        {
            "ionosphere.data": "46d52186b84e20be52918adb93e8fb9926b34795ff7504c24350ae0616a04bbd",
        },
        checksum="1da6cb74cd629e504b011cd8285d2400a55f198507a77666d9585866fb52c7e1",
        archive=_UCI_ARCHIVES + "52/ionosphere.zip",
    ),
    "tictactoe": Entry(
        "smoothing",
        "final boards",
        "Aha, 1991",
        "tictactoe.csv",
        prepare.tictactoe,
        _UCI + "tic-tac-toe/",
        {
            "tic-tac-toe.data": "a996a756484d0cf8cbad1680d823aadbfcff8ae2d78c450e6999362d580301c5",
        },
        checksum="bc3f5360127401e18572b0a72a1172016e7bb12f4617a7966afebd8ff8e25d6b",
        archive=_UCI_ARCHIVES + "101/tic+tac+toe+endgame.zip",
    ),
    "nist-1992": Entry(
        "committees",
        "the 1992 contest's digits at 8×8",
        "NIST (Grother, 1995); Caldas et al., 2018",
        "nist-1992.npz",
        prepare.femnist,
        None,
        {"digits.npz": "af95100304c01651c299c818ab823dcc6905cfc6643e780750856874eed66a68"},
        checksum="98191567db20596b764a7afd3ea83ce857664a2a5d6584b36258b2aa7f35ac42",
    ),
    "nist": Entry(
        "committees",
        "MNIST's digits at 8×8",
        "LeCun, Cortes, Burges",
        "nist.npz",
        prepare.mnist,
        "https://ossci-datasets.s3.amazonaws.com/mnist/",
        {
            "train-images-idx3-ubyte.gz": "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
            "train-labels-idx1-ubyte.gz": "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
            "t10k-images-idx3-ubyte.gz": "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
            "t10k-labels-idx1-ubyte.gz": "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
        },
        checksum="a07ca4f94fd70fe5ffccddc7ca8ce2474055221d5d7c9b864cc9e5415a13c575",
        is_default=False,
    ),
    "nist-full": Entry(
        "committees",
        "the 1992 digits, reconstructed",
        "Yadav, Bottou, 2019",
        "nist-full.npz",
        prepare.xnist,
        "https://raw.githubusercontent.com/facebookresearch/qmnist/master/",
        {
            "xnist-images-idx3-ubyte.xz": "f075553993026d4359ded42208eff77a1941d3963c1eff49d6015814f15f0984",
            "xnist-labels-idx2-int.xz": "db042968723ec2b7aed5f1beac25d2b6e983b9286d4f4bf725f1086e5ae55c4f",
        },
        is_default=False,
    ),
}
ALIASES = {"ionosfera": "ionosphere"}


def is_known(name: str) -> bool:
    return name.lower() in CATALOGUE or name.lower() in ALIASES or name.lower() in bundled_sets()


def canonical(name: str) -> str:
    if not is_known(name):
        raise InputError(f"unknown dataset {name!r}; choose from {', '.join(CATALOGUE)}, or see `mlpbench datasets`")
    return ALIASES.get(name.lower(), name.lower())


def papers_dataset(name: str) -> str:
    """The canonical name, if it is in the catalogue."""
    if canonical(name) not in CATALOGUE:
        raise InputError(f"{name} is bundled for `suite` and `compare`; here, choose from {', '.join(CATALOGUE)}")
    return canonical(name)


def cache_folder() -> Path:
    return Path(os.environ.get("MLPBENCH_DATA") or user_cache_path("mlpbench") / "data")


def bundled_path(file: str) -> Path:
    return Path(str(resources.files("mlpbench_datasets") / file))


def path_of(name: str) -> Path:
    entry = CATALOGUE[name]
    return bundled_path(entry.file) if entry.bundled else cache_folder() / entry.file
