"""The bundled USI engine. It imports only cshogi, NumPy and this folder, whose content is its identity."""
