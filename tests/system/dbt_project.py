"""A copy of examples/dbt, run by real dbt."""

import json
import shutil
import subprocess

from tests.system.main_job import output_of
from tools.servers import clients
from tools.servers.clients import REPOSITORY
from tools.servers.minio import KEY_ID, REGION, SECRET


class DbtProject:
    def __init__(self, venv, folder, environment):
        self.folder = shutil.copytree(REPOSITORY / "examples/dbt", folder)
        self.dbt = venv / "bin/dbt"
        # The package's own: an install from git has no build beside it.
        [self.extension] = venv.glob("lib/*/site-packages/stoker/**/stoker.duckdb_extension")
        self.options = {"cwd": folder, "env": environment}
        files = f"DATA_PATH '{folder}/shop.ducklake.files/', OVERRIDE_DATA_PATH true"
        self.attach = f"ATTACH 'ducklake:{folder}/shop.ducklake' AS lake ({files})"
        (folder / "macros").mkdir(exist_ok=True)
        (folder / "macros/stoker.sql").write_text(output_of(venv / "bin/python", "-m", "stoker.dbt", **self.options))

    def move_to(self, lake):
        """S3 is given by `settings:`, which dbt sets on each cursor and not on the connection that attaches."""
        settings = {
            "s3_endpoint": lake.store.endpoint,
            "s3_access_key_id": KEY_ID,
            "s3_secret_access_key": SECRET,
            "s3_region": REGION,
            "s3_url_style": "path",
            "s3_use_ssl": False,
        }
        options = {"data_path": lake.data_path}
        output = {
            "type": "duckdb",
            "path": "shop.duckdb",
            "threads": 2,
            "config_options": {"autoinstall_known_extensions": False},
            "plugins": [{"module": "stoker.dbt"}],
            "settings": settings,
            "attach": [{"path": f"ducklake:{lake.catalog}", "alias": "lake", "options": options}],
        }
        (self.folder / "profiles.yml").write_text(json.dumps({"shop": {"target": "s3", "outputs": {"s3": output}}}))
        # Enough that they are not inlined.
        with (self.folder / "seeds/orders.csv").open("a") as orders:
            orders.writelines(f"{number},2026-01-31,0,paid\n" for number in range(100, 200))
        self.attach = lake.attach_sql(inlining=True)

    def write_model(self, name, config, query):
        (self.folder / f"models/{name}.sql").write_text(f"{{{{ config({config}) }}}}\n-- A model.\n{query} -- Its end.")

    def add_order(self, amount):
        with (self.folder / "seeds/orders.csv").open("a") as orders:
            orders.write(f"5,2026-01-31,{amount},paid\n")

    def run(self, *arguments):
        output_of(self.dbt, *arguments, **self.options)

    def failure(self, *arguments):
        result = subprocess.run([self.dbt, *arguments], capture_output=True, text=True, check=False, **self.options)
        assert result.returncode != 0
        return result.stdout

    def rows(self, query, stoker=False):
        """It is read-only, so that no refresh can do what dbt has left undone."""
        setup = [f"LOAD '{self.extension}'", self.attach] if stoker else [self.attach]
        with clients.Node(self.folder / "shop.duckdb", *setup, stoker=False, read_only=True) as node:
            return node.rows(query)
