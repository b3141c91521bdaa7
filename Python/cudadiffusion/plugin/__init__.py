"""The plugin for any ParaView from 5.11 on. `python -m cudadiffusion.plugin FOLDER` writes it."""
