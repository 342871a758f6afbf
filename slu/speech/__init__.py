"""Speech recognisers: their hypotheses in, and grammars out."""
