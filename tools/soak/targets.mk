ROUNDS ?= 100
GUEST_ROUNDS ?= 10
KILLS ?= 500
MINUTES ?= 30
SEED ?= 1

.PHONY: soak

soak: all ## Race random statements for ROUNDS, kill a workload KILLS times, and check that it does not grow in MINUTES
	STOKER_RANDOM_ROUNDS=$(ROUNDS) pytest -q tests/system/test_random_statements.py
	python -m tools.soak.guest --rounds $(GUEST_ROUNDS) --seed $(SEED)
	python -m tools.soak --kills $(KILLS) --minutes $(MINUTES) --seed $(SEED)
