"""An Iceberg REST catalog, whose tables are in MinIO."""

import http.client
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tools.servers.clients import REPOSITORY
from tools.servers.minio import KEY_ID, REGION, SECRET, Minio
from tools.servers.processes import LOOPBACK, end, free_port, spawn, wait_until

JARS = Path(os.environ.get("STOKER_ICEBERG_JARS", REPOSITORY / ".deps/iceberg"))


def s3_properties(endpoint: str) -> dict[str, str]:
    """As Iceberg's libraries name them."""
    return {
        "s3.endpoint": f"http://{endpoint}",
        "s3.path-style-access": "true",
        "s3.access-key-id": KEY_ID,
        "s3.secret-access-key": SECRET,
        "s3.region": REGION,
        "client.region": REGION,
    }


class IcebergServer:
    def __init__(self, minio: Minio) -> None:
        self.port = free_port()
        self._directory = Path(tempfile.mkdtemp(prefix="stoker-iceberg-"))
        self._log = self._directory / "log"
        minio.request("PUT", "/warehouse")
        properties = s3_properties(f"{LOOPBACK}:{minio.port}") | {
            "uri": f"jdbc:sqlite:{self._directory}/catalog.db",
            "clients": "1",
            "jdbc.schema-version": "V1",
            "warehouse": "s3://warehouse",
            "io-impl": "org.apache.iceberg.aws.s3.S3FileIO",
        }
        source = Path(__file__).parent / "iceberg/RestCatalog.java"
        command = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", f"{JARS}/*", source, self.port]
        command += [f"{key}={value}" for key, value in properties.items()]
        environment = {"PATH": os.environ["PATH"], "HOME": str(self._directory), "AWS_EC2_METADATA_DISABLED": "true"}
        with self._log.open("wb") as log:
            self._process = spawn(command, env=environment, stdout=log, stderr=subprocess.STDOUT)
        try:
            wait_until(self._is_ready, "the Iceberg catalog to start")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        end(self._process)
        shutil.rmtree(self._directory, ignore_errors=True)

    def _is_ready(self) -> bool:
        if self._process.poll() is not None:
            raise RuntimeError(f"the Iceberg catalog exited:\n{self._log.read_text()}")
        connection = http.client.HTTPConnection(LOOPBACK, self.port, timeout=60)
        try:
            connection.request("GET", "/v1/config")
            return connection.getresponse().status == http.client.OK
        except OSError:
            return False
        finally:
            connection.close()
