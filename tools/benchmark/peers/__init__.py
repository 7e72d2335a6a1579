"""The other libraries, each doing the same work as its own expert would write it."""
