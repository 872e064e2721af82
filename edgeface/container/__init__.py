"""The first process of the image, which does there what systemd and the installer do on a Pi."""
