"""Runs seeded random statements on Stoker, and the same writes on plain DuckDB without it, with users' defaults.

After each wait the user's tables must be equal on both sides, and every view must equal its query.
"""
