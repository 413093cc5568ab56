"""Label formats, data sets and what turns them into training batches. Importing this needs no torch."""
