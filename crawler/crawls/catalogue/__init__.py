"""The catalogue crawl, and look-ups that go through a catalogue."""
