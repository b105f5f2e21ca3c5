"""The parts of the live_lake case."""
