"""Tables of the formats that Stoker polls, each with its own writer. Writers go around the proxies."""

import io
import itertools
import os
from typing import Any, Protocol

import deltalake
import numpy
import pyarrow
import pyarrow.compute
import pyarrow.parquet
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.io.pyarrow import _dataframe_to_data_files
from pyiceberg.table.snapshots import Operation

from tools.servers.iceberg_catalog import IcebergServer, s3_properties
from tools.servers.minio import KEY_ID, REGION, SECRET
from tools.servers.object_store import ObjectStore, Proxy
from tools.servers.processes import LOOPBACK

# No client may ask a cloud's metadata service for keys.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

SCHEMA = pyarrow.schema([("id", pyarrow.int64()), ("shop", pyarrow.string()), ("amount", pyarrow.int64())])


def sales(first: int, count: int) -> pyarrow.Table:
    ids = numpy.arange(first, first + count)
    columns = [ids, pyarrow.array(["shop0", "shop1", "shop2"]).take(ids % 3), ids * 7919 % 1000]
    return pyarrow.table(columns, schema=SCHEMA)


class SourceTable(Protocol):
    """A table of `sales`."""

    # What follows FROM, and what follows WITH in a warm-up job.
    name: str
    job_clause: str

    def attach_sql(self) -> str: ...
    def append(self, rows: pyarrow.Table) -> None: ...
    def delete_below(self, first_kept_id: int) -> None: ...


class IcebergCatalog(Proxy):
    """The server as DuckDB sees it, through a proxy. Closing it drops every table."""

    def __init__(self, server: IcebergServer, store: ObjectStore) -> None:
        super().__init__(server.port)
        self.store = store
        properties = s3_properties(store.direct_endpoint)
        self.client = RestCatalog("test", uri=f"http://{LOOPBACK}:{server.port}", **properties)
        self.client.create_namespace("shop")

    def close(self) -> None:
        super().close()
        for namespace in self.client.list_namespaces():
            for table in self.client.list_tables(namespace):
                self.client.drop_table(table)
            self.client.drop_namespace(namespace)

    def attach_sql(self, options: str = "") -> str:
        endpoint = f"ENDPOINT 'http://{self.endpoint}', AUTHORIZATION_TYPE 'none'"
        return f"LOAD httpfs; LOAD avro; LOAD iceberg; ATTACH '' AS ice (TYPE iceberg, {endpoint}{options})"


class IcebergTable:
    def __init__(self, catalog: IcebergCatalog, name: str = "sales") -> None:
        self.catalog = catalog
        self.name = f"ice.shop.{name}"
        self.job_clause = f"TABLE {self.name}"
        self._table = catalog.client.create_table(f"shop.{name}", SCHEMA, f"{catalog.store.url}/shop/{name}")

    @property
    def table(self) -> Any:
        """pyiceberg's, up to date."""
        return self._table.refresh()

    def attach_sql(self) -> str:
        return f"{self.catalog.store.secret_sql()}; {self.catalog.attach_sql()}"

    def append(self, rows: pyarrow.Table) -> None:
        self.table.append(rows)

    def delete_below(self, first_kept_id: int) -> None:
        self.table.delete(f"id < {first_kept_id}")

    def compact(self) -> None:
        """pyiceberg has no compaction, so this rewrites the rows, and labels the commit as an engine would."""
        table = self.table
        with table.transaction() as change:
            with change.update_snapshot().overwrite() as rewrite:
                for task in table.scan().plan_files():
                    rewrite.delete_data_file(task.file)
                for file in _dataframe_to_data_files(table.metadata, table.scan().to_arrow(), table.io):
                    rewrite.append_data_file(file)
            summary = change._updates[0].snapshot.summary
            object.__setattr__(summary, "operation", Operation.REPLACE)


class DeltaTable:
    def __init__(self, store: ObjectStore) -> None:
        self.store = store
        self.name = "sales_delta"
        self.job_clause = f"TABLE {self.name}.{self.name}"
        self.url = f"{store.url}/delta"
        self.options = {
            "AWS_ENDPOINT_URL": f"http://{store.direct_endpoint}",
            "AWS_ACCESS_KEY_ID": KEY_ID,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_REGION": REGION,
            "AWS_ALLOW_HTTP": "true",
        }

    @property
    def table(self) -> deltalake.DeltaTable:
        return deltalake.DeltaTable(self.url, storage_options=self.options)

    def attach_sql(self) -> str:
        return f"{self.store.secret_sql()}; LOAD delta; ATTACH '{self.url}' AS {self.name} (TYPE delta)"

    def append(self, rows: pyarrow.Table) -> None:
        deltalake.write_deltalake(self.url, rows, mode="append", storage_options=self.options)

    def delete_below(self, first_kept_id: int) -> None:
        self.table.delete(f"id < {first_kept_id}")


class ParquetFolder:
    """Each load is a file in a Hive partition of its own."""

    def __init__(self, store: ObjectStore) -> None:
        self.store = store
        self.glob = f"{store.url}/events/**/*.parquet"
        self.name = f"'{self.glob}'"
        self.job_clause = f"FILES {self.name}"
        self.files: dict[str, pyarrow.Table] = {}
        self._numbers = itertools.count()

    def attach_sql(self) -> str:
        return self.store.secret_sql()

    def put(self, key: str, rows: pyarrow.Table) -> None:
        content = io.BytesIO()
        pyarrow.parquet.write_table(rows, content)
        self.store.put(key, content.getvalue())
        self.files[key] = rows

    def append(self, rows: pyarrow.Table) -> None:
        self.put(f"events/batch={1000 + next(self._numbers)}/part.parquet", rows)

    def delete_below(self, first_kept_id: int) -> None:
        for key, rows in list(self.files.items()):
            kept = rows.filter(pyarrow.compute.field("id") >= first_kept_id)
            if kept.num_rows == 0:
                self.store.delete(key)
                del self.files[key]
            elif kept.num_rows < rows.num_rows:
                self.put(key, kept)
