# Sets up the tools and DuckDB under $(DEPS), then drives CMake. `make help` lists the targets.
DEPS ?= .deps
BUILD ?= build
BUILD_TYPE ?= Release
JOBS ?= $(shell nproc)
CONDA ?= $(firstword $(foreach client,micromamba mamba conda,$(shell command -v $(client))))

ENV := $(abspath $(DEPS))/env
DUCKDB_ROOT := $(abspath $(DEPS))/duckdb
ENV_STAMP := $(ENV)/stoker-$(firstword $(shell cksum environment.yml))
DUCKDB_STAMP := $(DUCKDB_ROOT)/stoker-$(firstword $(shell cksum cmake/duckdb.lock))

export PATH := $(ENV)/bin:$(PATH)
export PYTHONPATH := $(DUCKDB_ROOT)/python:$(CURDIR)
export STOKER_BUILD := $(abspath $(BUILD))
export STOKER_DUCKDB_ROOT := $(DUCKDB_ROOT)
export CCACHE_DIR ?= $(abspath $(DEPS))/ccache
export CCACHE_SLOPPINESS := pch_defines,time_macros,include_file_mtime,include_file_ctime

CONFIGURE = cmake -S . -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=$(ENV)/bin/clang++ -DCMAKE_LINKER_TYPE=LLD \
	-DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_PREFIX_PATH=$(ENV) -DDUCKDB_ROOT=$(DUCKDB_ROOT)

.PHONY: all everything deps test golden-update sanitize demo lint-inputs lint format clean help

all: $(BUILD)/build.ninja ## Build the shell and the extension
	cmake --build $(BUILD) -j $(JOBS) --target stoker stoker_extension

everything: $(BUILD)/build.ninja ## Build the tests and tools too
	cmake --build $(BUILD) -j $(JOBS)

deps: $(DUCKDB_STAMP) ## Fetch the tools and DuckDB

test: everything servers ## Run every test
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure
	pytest -n $(JOBS) --dist worksteal

golden-update: everything ## Rewrite the expected output in sql-tests/
	$(BUILD)/stoker_golden --update $$(find sql-tests -name '*.sql' | sort)

sanitize: $(DUCKDB_STAMP) ## Run the tests that are free of DuckDB under the sanitizers
	set -e; for kind in address,undefined thread; do \
		tree=$(BUILD)/sanitize-$${kind%,*}; \
		$(CONFIGURE) -B $$tree -DCMAKE_BUILD_TYPE=Debug -DSTOKER_SANITIZE=$$kind; \
		cmake --build $$tree -j $(JOBS) --target stoker_unit_tests; \
		$$tree/stoker_unit_tests; \
	done

demo: all ## Warm a TPC-H lake on a slow object store, and have a large view follow a small load
	python -m tools.demo.warm_lake
	python -m tools.demo.follow_load

lint-inputs: $(BUILD)/build.ninja servers
	cmake --build $(BUILD) -j $(JOBS) --target stoker_lint_inputs

lint: lint-inputs ## Run clang-format, clang-tidy, ruff and mypy
	.ci/lint $(BUILD) $(JOBS)

format: $(DUCKDB_STAMP) ## Format all C++ and Python
	git ls-files -z -co --exclude-standard '*.cpp' '*.hpp' | xargs -0 clang-format -i
	ruff format

clean: ## Remove the build tree, keeping the fetched tools
	rm -rf $(BUILD)

help: ## List these targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 20

$(ENV_STAMP):
	$(if $(CONDA),,$(error Stoker needs a conda client for its tools: install micromamba, mamba or conda, and run make again))
	rm -rf $(ENV)
	$(CONDA) env create --quiet --yes --prefix $(ENV) --file environment.yml
	touch $@

$(DUCKDB_STAMP): | $(ENV_STAMP)
	cmake -DDUCKDB_ROOT=$(DUCKDB_ROOT) -P cmake/fetch_duckdb.cmake
	touch $@

$(BUILD)/build.ninja: | $(DUCKDB_STAMP)
	$(CONFIGURE) -B $(BUILD) -DCMAKE_BUILD_TYPE=$(BUILD_TYPE)

-include tools/*/targets.mk
