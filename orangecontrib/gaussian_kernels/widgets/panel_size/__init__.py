"""The parts of the Panel Size widget."""
