"""Makes a `Model` from a catalogue name, a Hugging Face config or a few sizes."""
