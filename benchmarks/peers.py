"""The other ways to score a run, and the environment that each is installed in."""

import logging
import venv
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from benchmarks import processes

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Peer:
    name: str
    script: str  # in contenders/, unless it has a command of its own
    packages: tuple[str, ...]
    compiles: bool = False  # on first use, into a cache

    def python(self, parent: Path) -> Path:
        """The interpreter of its own environment, which the first call makes."""
        folder = parent / self.script
        python, receipt, wanted = folder / "bin" / "python", folder / "installed.txt", " ".join(self.packages)
        if not receipt.exists() or receipt.read_text() != wanted:
            log.info("Installing %s", wanted)
            venv.create(folder, clear=True, symlinks=True, with_pip=True)
            install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", *self.packages]
            processes.run([python, *install])
            receipt.write_text(wanted)
        return python

    def versions(self, parent: Path) -> dict[str, str]:
        path = [str(folder) for folder in (parent / self.script).glob("lib/*/site-packages")]
        return {found.name: found.version for found in metadata.distributions(name=self.packages[0], path=path)}


NUMBA = Peer("Numba", "with_numba", ("numba", "pyarrow"), compiles=True)
POLARS = Peer("Polars", "with_polars", ("polars",))
PYTREC_EVAL = Peer("pytrec_eval", "with_pytrec_eval", ("pytrec-eval-terrier", "pyarrow"))
IR_MEASURES = Peer("ir_measures", "with_ir_measures", ("ir-measures", "pandas", "pyarrow"))
RANX = Peer("ranx", "with_ranx", ("ranx", "pyarrow"), compiles=True)
