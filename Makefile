PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench example lock

run: .venv/installed
	$(BIN)/arena run

# Hundreds of processes import arena, and under PYTHONDONTWRITEBYTECODE each would compile it.
test: .venv/installed
	$(BIN)/python -m compileall -q arena
	$(BIN)/pytest -n 4 --dist worksteal

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Optional: YANEURAOU=binary SHOGIARENA=venv SHOGITEST=binary. Ray and ShogiArena get a namespace, which needs root.
PEERS = $(if $(SHOGIARENA),--shogiarena $(SHOGIARENA)) $(if $(SHOGITEST),--shogitest $(SHOGITEST))
bench: .venv/installed
	$(BIN)/python benchmarks/per_move.py $(PEERS) $(if $(filter 0,$(shell id -u)),--ray)
	$(if $(YANEURAOU),$(BIN)/python benchmarks/throughput.py $(YANEURAOU) $(PEERS))
	$(BIN)/python -m benchmarks.loading
	$(BIN)/python benchmarks/startup.py
	$(BIN)/python benchmarks/commands.py

example: .venv/installed
	$(BIN)/python results/example/regenerate.py

# Needs uv. The lock holds versions only, so that it installs from any package index.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		pyproject.toml -o requirements.lock

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-deps -r requirements.lock -e .
	touch $@
