"""Words from the attention of a network that translates."""

import os

# On a CPU, torch keeps a compiled kernel for each of the last 1,024 shapes. Batches of sentences
# seldom repeat a shape, so those would take a gigabyte or more and save no time.
for _cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_cache, "64")
