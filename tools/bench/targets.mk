BENCH_PACKAGES := $(abspath $(DEPS))/bench
BENCH_STAMP := $(BENCH_PACKAGES)/stoker-$(firstword $(shell cksum tools/bench/requirements.txt))

.PHONY: bench

bench: all servers $(BENCH_STAMP) ## Run the benchmarks, or only CASE=name; QUICK=1 makes them small
	cmake --build $(BUILD) -j $(JOBS) --target stoker_benchmarks
	PYTHONPATH=$(PYTHONPATH):$(BENCH_PACKAGES) python -m tools.bench $(if $(QUICK),--quick) $(CASE)

$(BENCH_STAMP): | $(ENV_STAMP)
	rm -rf $(BENCH_PACKAGES)
	python -m pip install --quiet --no-deps --only-binary :all: --target $(BENCH_PACKAGES) -r tools/bench/requirements.txt
	touch $@
