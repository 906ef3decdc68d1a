"""What the labour market keeps of each employer and each job."""

from dataclasses import dataclass, field

from econevents.economy.town.business import Business
from econevents.economy.town.households import Resident


@dataclass(eq=False, slots=True)
class Payroll:
    """One business as an employer. Wages are minor units a shift."""

    wage: int
    offered: int
    """The owner's wage, which `wage` equals unless a minimum binds."""
    positions: int = 0
    staff: list[Resident] = field(default_factory=list)
    unfilled: int = 0
    """Today's shifts that no one would work at this wage."""
    owed: int = 0
    """Pay for shifts under way, which the business must keep in hand."""
    paid: int = 0


@dataclass(slots=True)
class Job:
    """One resident's work: where, and on which day of the week there is none."""

    employer: Business | None
    """None for work elsewhere in town: an office, a school, a farm."""
    node: int
    day_off: int
    pay: int = 0
    """Only for work elsewhere."""
    last_shift: int = -1


@dataclass(frozen=True)
class Opening:
    """Announced when a jobless resident hears of a job, at a business or (None) elsewhere."""

    resident: Resident
    employer: Business | None
