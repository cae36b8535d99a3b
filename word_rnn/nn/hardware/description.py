"""The hardware that a run has settled on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hardware:
    kind: str  # "cpu" or "gpu"
    description: str
    devices: list[str]
    precision: str
    shards: int  # parts of each device's rows that run side by side
    kernels: str

    @property
    def label(self) -> str:
        return f"{self.description} in {self.precision}"
