#!/bin/sh
# Usage: FILE STOKER_VERSION DUCKDB_VERSION PLATFORM
# DuckDB reads eight fields of 32 bytes from the end of an extension, then 256 bytes of signature, which we leave empty.
set -eu
{
    for field in '' '' '' CPP "$2" "$3" "$4" 4; do
        printf '%s' "$field"
        head -c $((32 - ${#field})) /dev/zero
    done
    head -c 256 /dev/zero
} >>"$1"
