"""Tables in and out: files, frames and arrays become the raw values that a network reads."""
