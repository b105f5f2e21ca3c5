PREFIX ?= $(HOME)/.local

.PHONY: install install-runtime wheel check-git-install pytest

install: all ## Install the shell, the extension and the C++ library under PREFIX
	cmake --build $(BUILD) -j $(JOBS) --target stoker_library
	cmake --install $(BUILD) --prefix "$(PREFIX)"

# What the wheel holds.
install-runtime: all
	cmake --install $(BUILD) --prefix "$(PREFIX)" --component runtime

wheel: all ## Build the Python wheel in dist/
	python -m pip wheel --no-deps --wheel-dir dist .

check-git-install: $(DUCKDB_STAMP) ## Check pip install git+file://..., which builds the last commit from nothing
	STOKER_INSTALL_FROM=git pytest tests/system/test_python_package.py

pytest: everything ## Run the system tests, or some: ARGS='-k shell'
	pytest $(ARGS)
