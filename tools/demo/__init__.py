"""What `make demo` and `make demo-cluster` run."""
