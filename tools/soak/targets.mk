ROUNDS ?= 100
GUEST_ROUNDS ?= 10
KILLS ?= 500
MINUTES ?= 30
SEED ?= 1
MODELS ?= 10

.PHONY: soak

soak: all sanitize ## Check MODELS seeds against plain DuckDB, race random statements for ROUNDS, kill a workload KILLS times, and check that it does not grow in MINUTES
	python -m tools.soak.model --seeds $(MODELS) --seed $(SEED)
	STOKER_RANDOM_ROUNDS=$(ROUNDS) pytest -q tests/system/test_random_statements.py
	python -m tools.soak.guest --rounds $(GUEST_ROUNDS) --seed $(SEED)
	python -m tools.soak --kills $(KILLS) --minutes $(MINUTES) --seed $(SEED)
	python -m tools.soak.incremental --first-seed $(SEED) --seeds $(ROUNDS)
	python -m tools.soak.rewriting --first-seed $(SEED) --seeds $(ROUNDS)
