FUZZERS ?= parser splitter patterns stored_json disk_files
FUZZ_SECONDS ?= 600
FUZZ_TREE = $(BUILD)/fuzz

.PHONY: fuzz

fuzz: all ## Fuzz the parser, the splitter, table patterns and the readers of what Stoker stores, for FUZZ_SECONDS each
	$(CONFIGURE) -B $(FUZZ_TREE) -DCMAKE_BUILD_TYPE=Release -DSTOKER_SANITIZE=fuzzer-no-link,address,undefined
	cmake --build $(FUZZ_TREE) -j $(JOBS) --target $(addprefix stoker_fuzz_,$(FUZZERS))
	python -m tools.fuzz.seed $(FUZZ_TREE)/corpus
	set -e; for name in $(FUZZERS); do \
		$(FUZZ_TREE)/stoker_fuzz_$$name $(FUZZ_TREE)/corpus/$$name -dict=$(FUZZ_TREE)/corpus/keywords.dict \
			-max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=30 -artifact_prefix=$(FUZZ_TREE)/$$name- -verbosity=0 \
			-print_funcs=0 -print_final_stats=1; \
	done
