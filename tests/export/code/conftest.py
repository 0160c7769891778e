import os
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import engines
import pytest


@pytest.fixture(scope="session")
def postgresql():
    """A connection to a throw-away server that listens only on a socket in its own folder."""
    psycopg = pytest.importorskip("psycopg")
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    initdb = next(filter(None, found), None)
    if initdb is None:
        pytest.skip("PostgreSQL is not installed")
    user = "postgres" if os.name == "posix" and os.geteuid() == 0 else None  # it refuses root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL, user=user, cwd=folder)
        run([initdb, "data", "--no-sync", "-U", "test", "-A", "trust", "-E", "UTF8", "--locale=C"])
        control = [Path(initdb).resolve().with_name("pg_ctl"), "-D", "data", "-w"]
        run([*control, "-l", "log", "-o", f"-k {folder} -c listen_addresses='' -p 5432", "start"])
        try:
            settings = {"host": folder, "port": 5432, "user": "test", "dbname": "postgres"}
            with psycopg.connect(**settings, autocommit=True) as database:
                yield database
        finally:
            run([*control, "-m", "immediate", "stop"])


@pytest.fixture(params=["sqlite", "duckdb", "postgresql", "python"])
def engine(request):
    run = getattr(engines, f"in_{request.param}")
    if request.param == "postgresql":
        return partial(run, request.getfixturevalue("postgresql"))
    return run
