.PHONY: demo-cluster

demo-cluster: all ## Run a writer and two readers on PostgreSQL and MinIO, and kill a reader
	python -m tools.demo.cluster
