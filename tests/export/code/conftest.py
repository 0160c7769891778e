import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import engines
import pytest

# .ci/servers names the engines that are too slow to start for the main suite.
SERVERS = os.environ.get("GAINTREE_SERVERS", "").split()
DATABASES = SERVERS or ["sqlite", "duckdb", "postgresql"]
CODE = SERVERS or [*DATABASES, "python"]


@pytest.fixture(scope="session")
def sqlite():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield engines.SQLite(connection)


@pytest.fixture(scope="session")
def duckdb():
    with pytest.importorskip("duckdb").connect(config={"threads": 1}) as connection:
        yield engines.DuckDB(connection)


@pytest.fixture(scope="session")
def postgresql():
    """A throw-away server that listens only on a socket in its own folder."""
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
        flags = f"-F -k {folder} -c listen_addresses='' -p 5432"
        run([*control, "-l", "log", "-o", flags, "start"])
        try:
            settings = {"host": folder, "port": 5432, "user": "test", "dbname": "postgres"}
            with psycopg.connect(**settings, autocommit=True, prepare_threshold=None) as connection:
                yield engines.PostgreSQL(connection)
        finally:
            run([*control, "-m", "immediate", "stop"])


@pytest.fixture(scope="session")
def mysql():
    """A throw-away server that listens only on a socket in its own folder."""
    import pymysql

    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "socket")
        command = ["mysqld", "--no-defaults", f"--datadir={folder}/data"]
        command += ["--user=root"] * (os.geteuid() == 0)
        subprocess.run([*command, "--initialize-insecure"], check=True)
        flags = ["--skip-networking", "--skip-log-bin", "--mysqlx=OFF", f"--socket={socket}"]
        with subprocess.Popen([*command, *flags]) as server:
            try:
                while not socket.exists() and server.poll() is None:
                    time.sleep(0.1)
                with pymysql.connect(unix_socket=str(socket), user="root") as connection:
                    connection.query("CREATE DATABASE test")
                    connection.select_db("test")
                    yield engines.MySQL(connection)
            finally:
                server.kill()


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "3g",
        "spark.ui.enabled": False,
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as session:
        yield engines.Spark(session)


@pytest.fixture
def java():
    if not shutil.which("java"):
        pytest.skip("Java is not installed")


def _named(request):
    if request.param in ("pmml", "pypmml"):
        request.getfixturevalue("java")
    function = getattr(engines, f"in_{request.param}", None)
    return function or request.getfixturevalue(request.param)


def pytest_configure(config):
    config.addinivalue_line("markers", "only_on(*dialects): the databases that have the feature")


def pytest_generate_tests(metafunc):
    if "database" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("only_on")
        names = [name for name in DATABASES if not marker or name in marker.args]
        metafunc.parametrize("database", names, indirect=True)


@pytest.fixture
def database(request):
    return _named(request)


@pytest.fixture(params=CODE)
def code(request):
    """The exports that read cells held as text."""
    return _named(request)


@pytest.fixture(params=SERVERS or [*CODE, "onnx", "pmml", "pypmml"])
def engine(request):
    return _named(request)
