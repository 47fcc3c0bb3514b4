"""The adoption plan's sentences: the next step, the phases, the pass marks, the pilots' results and the terms."""
