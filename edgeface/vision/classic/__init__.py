"""The papers' parts: Haar cascades, landmarks, DCT and pixels."""
