"""Every experiment of the two papers, through the public API. See docs/papers.md."""
