"""The other ways to score a run, and the environment that each is installed in."""

import logging
import subprocess
import venv
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Peer:
    name: str
    script: str  # in contenders/
    packages: tuple[str, ...]
    compiles: bool = False  # on first use, into a cache
    conventions: dict[str, str] = field(default_factory=dict)  # why a measure differs from trec_eval's

    def python(self, parent: Path) -> Path:
        """The interpreter of its own environment, which the first call makes."""
        folder = parent / self.script
        python, receipt, wanted = folder / "bin" / "python", folder / "installed.txt", " ".join(self.packages)
        if not receipt.exists() or receipt.read_text() != wanted:
            log.info("Installing %s", wanted)
            venv.create(folder, clear=True, symlinks=True, with_pip=True)
            install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", *self.packages]
            subprocess.run([python, *install], check=True)
            receipt.write_text(wanted)
        return python

    def versions(self, parent: Path) -> dict[str, str]:
        path = [str(folder) for folder in (parent / self.script).glob("lib/*/site-packages")]
        return {found.name: found.version for found in metadata.distributions(name=self.packages[0], path=path)}


PLAIN_PYTHON = Peer("plain Python", "with_python", ("pyarrow",))
NUMPY = Peer("NumPy", "with_numpy", ("numpy", "pandas", "pyarrow"))
NUMBA = Peer("Numba", "with_numba", ("numba", "pyarrow"), compiles=True)
POLARS = Peer("Polars", "with_polars", ("polars",))
SPARK = Peer("Spark", "with_spark", ("pyspark",))
PYTREC_EVAL = Peer("pytrec_eval", "with_pytrec_eval", ("pytrec-eval-terrier", "pyarrow"))
IR_MEASURES = Peer("ir_measures", "with_ir_measures", ("ir-measures", "pandas", "pyarrow"))
RANX = Peer("ranx", "with_ranx", ("ranx", "pyarrow"), compiles=True)
# RecTools holds NumPy below 2, which recent versions of Arrow refuse.
RECTOOLS = Peer("RecTools", "with_rectools", ("rectools", "pyarrow<21"), conventions={"ndcg@10": "binary gain"})

PEERS = (POLARS, NUMBA, NUMPY, SPARK, RECTOOLS, PYTREC_EVAL, PLAIN_PYTHON, IR_MEASURES, RANX)
