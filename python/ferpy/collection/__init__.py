"""Many files at once: finding them, spreading the work, and writing rows that survive."""
