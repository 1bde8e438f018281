"""What the user lets a rewrite do."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from shadowfill.ir.instruction import Instruction


@dataclass(frozen=True)
class Freedom:
    """With more than one stage the loop gets a prologue and epilogues, which settle its entry and exit.

    Of two LDS accesses that `are_apart`, the second may pass the first and need not wait for it.
    """

    max_stages: int = 1
    rename: bool = False
    use_agprs: bool = False
    limits: Mapping[str, int] = field(default_factory=dict)
    assume_no_alias: bool = False
    cross_hints: bool = False
    are_apart: Callable[[Instruction, Instruction], bool] = lambda earlier, later: False

    @property
    def is_framed(self) -> bool:
        return self.max_stages > 1
