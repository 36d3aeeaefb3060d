"""Program evolution of PSFR's second stage (FocusGraph, section 3.5)."""
