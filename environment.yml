# Everything that builds, checks and tests Stoker, except DuckDB itself (see cmake/duckdb.lock).
name: stoker
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Build
  - cxx-compiler=1.11 # the C++ library and system root
  - clangxx=22 # with precompiled headers it builds a file five times as fast as GCC
  - lld=22
  - compiler-rt=22
  - cmake>=3.25
  - ninja
  - ccache
  - antlr=4.13.1
  - python=3.12
  - pip
  - nodejs=22 # its npm fetches DuckDB's library
  # Libraries
  - antlr-cpp-runtime=4.13.1
  - fmt=12
  - libboost-headers=1.91
  - nlohmann_json=3.12
  - catch2=3
  - cli11=2
  - libedit
  - cpp-httplib=0.43
  - xxhash=0.8
  # Checks
  - clang-tools=22
  - ruff
  - mypy
  - pytest
  - pytest-timeout
  - pytest-xdist
  - numpy # DuckDB needs it to register a Python function
  - fsspec
  - pytz # DuckDB needs it to hand a TIMESTAMPTZ to Python
  # Test servers
  - maven # fetches the Iceberg catalog
  - minio-server
  - postgresql=18
