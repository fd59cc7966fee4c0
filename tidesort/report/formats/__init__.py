"""One writer for each format. Text in a block is plain, and each writer escapes it."""
