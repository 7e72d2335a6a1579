"""One network as it will be shown. Lengths are in points, and y grows downwards."""

from dataclasses import dataclass, field
from typing import Literal

from netgraph.views.drawing.text import width

NAME_SIZE = 10.0
SMALL_SIZE = 8.0

Point = tuple[float, float]
Kind = Literal["input", "product", "unit", "output"]
LinkKind = Literal["weight", "factor", "bundle"]


@dataclass(eq=False, slots=True)
class Slot:
    """A place in a column: for a node, for a link's label, or for a link that passes through."""

    column: int = 0
    x: float = 0.0
    y: float = 0.0
    width: float = 0.0
    height: float = 0.0
    room: float = 0.0
    """The height that it keeps to itself."""
    before: list["Slot"] = field(default_factory=list)
    after: list["Slot"] = field(default_factory=list)

    @property
    def left(self) -> float:
        return self.x - self.width / 2

    @property
    def right(self) -> float:
        return self.x + self.width / 2


@dataclass(eq=False, slots=True, kw_only=True)
class Node(Slot):
    kind: Kind
    rank: int
    """The most units on a path from the inputs to here."""
    name: str
    detail: str = ""
    """Smaller, under the name."""
    caption: str = ""
    """Under the shape."""
    noun: str = ""
    """What it is called when counted."""
    tip: str = ""
    removed: bool = False
    round: bool = False
    size: float = NAME_SIZE

    def fit(self) -> None:
        """Take the size that the text needs."""
        lines = self.name.count("\n") + 1
        self.width = max(width(self.name, self.size), width(self.detail, SMALL_SIZE)) + self.size
        self.height = lines * self.size * 1.2 + 0.5 * self.size
        if self.detail:
            self.width += 6
            self.height += (self.detail.count("\n") + 1) * SMALL_SIZE * 1.2 + 4
        if self.round:
            self.height += 5
            self.width = max(self.height, self.width * 1.05)
        # The shape is at the middle of its room, so a caption counts on both sides.
        self.room = self.height + 0.4 * self.size + (2.4 * SMALL_SIZE if self.caption else 0)

    def shrink(self, room: float) -> None:
        """Become a dot with no text."""
        self.name = self.detail = self.caption = ""
        self.room = room
        self.width = self.height = min(9.0, max(1.5, 0.75 * room))


@dataclass(eq=False, slots=True)
class Link:
    source: Node
    target: Node
    kind: LinkKind
    tip: str = ""
    weight: float | None = None
    label: str = ""
    repeated: bool = False
    removed: bool = False
    slots: list[Slot] = field(default_factory=list)
    """Its place in each column that it crosses. A label is in the last."""
    path: list[Point] = field(default_factory=list)
    """A start, then three points for each Bézier segment."""
    tapped: bool = False
    """It starts from a dot on its source's rail."""
    named: bool = False
    """Its first slot repeats its source's name."""

    @property
    def stops(self) -> list[Slot]:
        return [self.source, *self.slots, self.target]


@dataclass
class Panel:
    title: str
    nodes: list[Node]
    links: list[Link]
    labelled: bool
    """Each weight has a row of its own."""
    scaled: bool = False
    """The weights act on scaled columns, not on raw ones."""
    rails: list[list[Point]] = field(default_factory=list)
    width: float = 0.0
    top: float = 0.0
    bottom: float = 0.0
