"""Competitive learning: vector quantizers, growing networks, LVQ and adaptive resonance."""
