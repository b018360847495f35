"""Few-shot chat methods: one prompt and one reply parser, over a server or a local model."""
