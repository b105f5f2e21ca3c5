.PHONY: demo-cluster demo-iceberg

demo-cluster: all ## Run a writer and two readers on PostgreSQL and MinIO, and kill a reader
	python -m tools.demo.cluster

demo-iceberg: all servers ## Have pyiceberg load a table, and see the load warmed and reach a view
	python -m tools.demo.iceberg
