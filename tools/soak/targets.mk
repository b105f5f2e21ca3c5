KILLS ?= 500
MINUTES ?= 30
SEED ?= 1

.PHONY: soak

soak: all ## Kill a mixed workload KILLS times, then check that it does not grow in MINUTES
	python -m tools.soak --kills $(KILLS) --minutes $(MINUTES) --seed $(SEED)
