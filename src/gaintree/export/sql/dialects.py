"""How each SQL engine spells what the query needs."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from gaintree.display import exact_number
from gaintree.errors import GaintreeError
from gaintree.schema.schema import ClassValue

_CONTROL = r"\x00-\x1f\x7f"
_NUMBER = "[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?"


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """In a template, {0} is the operand, {text} is its text and {fail} raises an error."""

    title: str
    # How working columns are kept out of the result, and the words that it takes: see `query`.
    layout: Literal["joins", "exclude", "subquery", "json"] = "joins"
    keyword: str = "CROSS JOIN LATERAL"
    barrier: str = ""  # keeps the planner from copying a step's expressions into each use
    quotes: str = '""'
    name_case: Literal["ignored", "kept", "upper"] = "ignored"
    longest_name: int = 255  # in bytes
    barred_in_names: str = r"\0"
    # Whether a backslash escapes in a string. If not, `character` and `joined` write odd ones.
    escapes: bool = False
    string: str = "'{0}'"
    character: str = "CHR({0})"
    joined: tuple[str, str] = ("CONCAT({0})", ", ")
    float64: str = "{0}e0"
    integer: str = "INTEGER"
    truth: tuple[str, str] = ("FALSE", "TRUE")
    greatest: str = "GREATEST"
    fail: str = "CAST({0} AS FLOAT)"  # raises an error that quotes this text

    text: str  # any value as case-sensitive text, with dates in ISO form
    is_text: str
    # Writes the digits 1 to 8 as 9. If it is empty, REPLACE does so.
    nines: str = "TRANSLATE({0}, '12345678', '99999999')"
    other_nans: tuple[str, ...] = ()  # how `text` writes a NaN, besides nan
    number: str  # a number, or text that holds one, as a float64; NULL for anything else
    timestamp: str = "CAST({0} AS TIMESTAMP)"  # from a date, a timestamp or ISO text
    has_zone: str = "{text} LIKE '%:%+%' OR {text} LIKE '%:%-%' OR {text} LIKE '%Z'"
    in_utc: str = ""  # as `timestamp`, for a value with a zone, if that does not convert it
    day: str = "CAST({0} AS DATE)"
    date: str = "DATE '{0}'"  # literals
    datetime: str = "TIMESTAMP '{0}'"
    # Dates in other formats are read one run of digits at a time. {1} is "." to keep a fraction.
    first_digits: str = "REGEXP_REPLACE({0}, '[^0-9{1}].*', '')"
    next_digits: str = "REGEXP_REPLACE({0}, '^[0-9]*[^0-9]*', '')"
    iso_text: str = "CONCAT({0}, '-', {1}, '-', {2}, ' ', {3}, ':', {4}, ':', {5})"

    def name(self, name: str) -> str:
        if self.title == "BigQuery":
            return _escaped(name, "`")
        if self.name_case == "upper" and re.fullmatch(r"[A-Za-z_][A-Za-z0-9_$]*", name):
            name = name.upper()
        opening = self.quotes[0]
        closing = self.quotes[1]
        return opening + _checked(name).replace(closing, closing * 2) + closing

    def usable_name(self, name: str) -> str:
        """A name that the engine allows for a new column. A cut one leaves room for a suffix."""
        encoded = re.sub(self.barred_in_names, "_", name).encode()
        most = self.longest_name
        return (encoded if len(encoded) <= most else encoded[: most - 5]).decode(errors="ignore")

    def literal(self, text: str) -> str:
        if self.escapes:
            return _escaped(text, "'")
        # Settings change what a backslash means in MySQL and PostgreSQL, so none is written.
        runs = re.findall(rf"([\\{_CONTROL}])|([^\\{_CONTROL}]+)", _checked(text))
        pieces = [
            self.character.format(ord(odd)) if odd else self.string.format(plain.replace("'", "''"))
            for odd, plain in runs or [("", "")]
        ]
        return self.join(*pieces)

    def join(self, *pieces: str) -> str:
        wrapper, separator = self.joined
        return wrapper.format(separator.join(pieces)) if len(pieces) > 1 else pieces[0]

    def double(self, value: float) -> str:
        """A literal that is this very float64, never a decimal."""
        text = repr(float(value) + 0.0)
        if self.title == "SQLite":
            # Its parser can round wrongly when the digits lie almost midway between two floats.
            doubtful = abs(Fraction(text) - Fraction(value)) > 0.49 * math.ulp(value) > 0
            return f"{value:.18e}" if doubtful else text
        return text if "e" in text and self.float64.endswith("e0") else self.float64.format(text)

    def bound(self, value: float) -> str:
        whole = value.is_integer() and abs(value) < 2**31
        return exact_number(value) if whole else self.double(value)

    def constant(self, value: ClassValue | None) -> str:
        if value is None or isinstance(value, bool):
            return "NULL" if value is None else self.truth[value]
        if isinstance(value, float):
            return self.double(value)
        return self.literal(value) if isinstance(value, str) else str(value)

    def among(self, name: str, values: Sequence[str], negated: bool = False) -> str:
        if len(values) == 1:
            return f"{name} {'<>' if negated else '='} {values[0]}"
        listed = ", ".join(values)
        # It would turn a longer IN into a join, which can reorder the rows.
        if self.title == "DuckDB" and len(values) > 4:
            place = f"list_position([{listed}], {name})"
            return f"({place} IS NULL AND {name} IS NOT NULL)" if negated else f"{place} > 0"
        return f"{name} {'NOT IN' if negated else 'IN'} ({listed})"


def _escaped(text: str, quote: str) -> str:
    text = text.replace("\\", "\\\\").replace(quote, f"\\{quote}")
    # Spark would substitute a variable for ${...}.
    text = re.sub(rf"[{_CONTROL}]|\$(?={{)", lambda found: f"\\u{ord(found[0]):04x}", text)
    return quote + text + quote


def _checked(text: str) -> str:
    if "\0" in text:
        raise GaintreeError(f"SQL cannot hold the NUL in {text!r}. Remove it, and train again.")
    return text


DIALECTS = {
    "sqlite": Dialect(
        title="SQLite",
        layout="json",
        keyword="CROSS JOIN json_each",
        barrier="LIMIT 1 OFFSET 0",
        character="char({0})",
        joined=("({0})", " || "),
        greatest="max",
        fail="json_extract('0', {0})",
        text="CAST({0} AS TEXT)",
        is_text="typeof({0}) = 'text'",
        nines="",
        number="CASE WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL) END",
        # By itself, julianday() would take 30 February for a day in March.
        timestamp="COALESCE(CASE WHEN {text} LIKE date(substr({text}, 1, 10), '+0 days') || '%' "
        "THEN julianday({text}) END, {fail})",
        day="date({0})",
        date="'{0}'",
        datetime="julianday('{0}')",
        first_digits="CAST({0} AS REAL)",
        next_digits="ltrim(ltrim({0}, '0123456789'), ' -/.,:abcdefghijlmnoprstuvwy年月日')",
        iso_text="printf('%04d-%02d-%02d %02d:%02d:%06.3f', {0}, {1}, {2}, {3}, {4}, {5})",
    ),
    "duckdb": Dialect(
        title="DuckDB",
        layout="exclude",
        keyword="EXCLUDE",
        fail="error({0})",
        text='CAST({0} AS VARCHAR) COLLATE "C"',
        is_text="typeof({0}) SIMILAR TO '(VARCHAR|ENUM).*'",
        other_nans=("-nan",),
        # Its cast takes 1_0 for 10, and +-1 for -1.
        number="CASE WHEN typeof({0}) NOT SIMILAR TO '(VARCHAR|ENUM).*' "
        "OR {text} NOT SIMILAR TO '.*(_|[+]-).*' THEN NULLIF(TRY_CAST({0} AS DOUBLE), 'NaN') END",
        in_utc="(CAST({0} AS TIMESTAMPTZ) AT TIME ZONE 'UTC')",
    ),
    "postgresql": Dialect(
        title="PostgreSQL",
        layout="subquery",
        barrier="OFFSET 0",
        name_case="kept",
        longest_name=63,
        float64="{0}::float8",
        # Unlike a cast to text, JSON does not depend on DateStyle.
        text="(to_jsonb({0}) #>> '{{}}') COLLATE \"C\"",
        is_text="pg_typeof({0})::text ~ 'char|text'",
        # No one cast accepts money, boolean and text, and every branch must suit the column's type.
        number="CASE WHEN pg_typeof({0}) = 'money'::regtype THEN {0}::text::money::numeric "
        "WHEN pg_typeof({0}) = 'real'::regtype THEN NULLIF({0}::text::real, 'NaN') "
        f"WHEN {{0}}::text COLLATE \"C\" ~* '^ *({_NUMBER}|-?inf(inity)?) *$' "
        "THEN {0}::text::float8 END",
        in_utc="(CAST({0} AS TIMESTAMPTZ) AT TIME ZONE 'UTC')",
    ),
    "mysql": Dialect(
        title="MySQL",
        quotes="``",
        longest_name=64,
        character="CHAR({0} USING utf8mb4)",
        integer="SIGNED",
        fail="LENGTH(UUID_TO_BIN({0}))",
        # A BIT(1) is one byte, and an ENUM cast straight to a number gives its position.
        text="CAST(IF(CAST({0} AS BINARY) IN (0x00, 0x01), HEX({0}), {0}) "
        "AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin",
        is_text="CHARSET({0}) <> 'binary'",
        nines="",
        number="CASE WHEN CHARSET({0}) = 'binary' THEN CAST({0} AS DOUBLE) "
        f"WHEN CAST({{0}} AS CHAR) REGEXP '^ *{_NUMBER} *$' THEN CAST(CONCAT({{0}}) AS DOUBLE) END",
        timestamp="CAST(COALESCE(CAST({0} AS DATETIME(6)), {fail}) AS DATETIME(6))",
        # It misreads an offset that has no minutes, or that follows a time with no seconds.
        in_utc="CAST(COALESCE(CASE WHEN {text} REGEXP ':..:[0-9.]+(Z|[-+]..:..)$' "
        "THEN CONVERT_TZ(CAST(REPLACE({text}, 'Z', '+00:00') AS DATETIME(6)), "
        "@@time_zone, '+00:00') END, {fail}) AS DATETIME(6))",
    ),
    "sqlserver": Dialect(
        title="SQL Server",
        keyword="CROSS APPLY",
        quotes="[]",
        longest_name=128,
        string="N'{0}'",
        character="NCHAR({0})",
        truth=("CAST(0 AS BIT)", "CAST(1 AS BIT)"),
        text="CONVERT(NVARCHAR(4000), {0}, 126) COLLATE Latin1_General_BIN2",
        # ISNULL converts '00' to the column's own type, and only text keeps both zeros.
        is_text="CONCAT(ISNULL(NULLIF({0}, {0}), '00'), '') LIKE '00%'",
        number="CASE WHEN {text} LIKE '%[0-9]%' THEN TRY_CAST({0} AS FLOAT) END",
        timestamp="CAST(SWITCHOFFSET(CAST({0} AS DATETIMEOFFSET), 0) AS DATETIME2)",
        date="CAST('{0}' AS DATE)",
        datetime="CAST('{0}' AS DATETIME2)",
        first_digits="LEFT({0}, PATINDEX('%[^0-9{1}]%', {0} + ' ') - 1)",
        next_digits="SUBSTRING({0}, PATINDEX('%[^0-9][0-9]%', {0} + ' 0') + 1, 99)",
    ),
    "bigquery": Dialect(
        title="BigQuery",
        layout="exclude",
        keyword="EXCEPT",
        barred_in_names=r"\W",
        escapes=True,
        float64="{0}",
        fail="ERROR({0})",
        text="COLLATE(CAST({0} AS STRING), '')",
        is_text="TYPEOF({0}) = 'STRING'",
        number="IF(IS_NAN(SAFE_CAST({0} AS FLOAT64)), NULL, SAFE_CAST({0} AS FLOAT64))",
    ),
    "snowflake": Dialect(
        title="Snowflake",
        layout="exclude",
        keyword="EXCLUDE",
        name_case="upper",
        escapes=True,
        float64="'{0}'::DOUBLE",
        text="COLLATE(CAST({0} AS VARCHAR), '')",
        is_text="SYSTEM$TYPEOF({0}) LIKE 'VARCHAR%'",
        number=f"CASE WHEN TRIM({{text}}) RLIKE '{_NUMBER}|-?inf' THEN {{0}}::DOUBLE END",
        timestamp="CAST({0} AS TIMESTAMP_NTZ)",
        in_utc="CAST(CONVERT_TIMEZONE('UTC', CAST({0} AS TIMESTAMP_TZ)) AS TIMESTAMP_NTZ)",
        datetime="CAST('{0}' AS TIMESTAMP_NTZ)",
    ),
    "spark": Dialect(
        title="Spark",
        quotes="``",
        barred_in_names=r"\$(?=\{)",
        escapes=True,
        fail="raise_error({0})",
        # The round trip drops a collation, also in versions that have no COLLATE.
        text="CAST(CAST(CAST({0} AS STRING) AS BINARY) AS STRING)",
        is_text="typeof({0}) LIKE 'string%'",
        # Its cast takes 1d and 1f for 1, and reads hexadecimal.
        number="CASE WHEN typeof({0}) NOT LIKE 'string%' OR {text} NOT RLIKE '(?i)[0-9.][dfx]' "
        "THEN nanvl(TRY_CAST({0} AS DOUBLE), NULL) END",
        timestamp="COALESCE(TRY_CAST({0} AS TIMESTAMP_NTZ), {fail})",
        has_zone="typeof({0}) = 'timestamp' OR {text} RLIKE ':.*[-+Z]'",
        in_utc="TIMESTAMP_NTZ '1970-01-01' "
        "+ unix_micros(CAST({0} AS TIMESTAMP)) * INTERVAL '0.000001' SECOND",
        datetime="TIMESTAMP_NTZ '{0}'",
    ),
}
_ALIASES = {"postgres": "postgresql", "mssql": "sqlserver", "tsql": "sqlserver"}


def find_dialect(name: str) -> Dialect:
    key = re.sub(r"[ _-]", "", str(name).lower())
    if (dialect := DIALECTS.get(_ALIASES.get(key, key))) is None:
        raise GaintreeError(f"There is no `dialect` {name!r}. Choose from {', '.join(DIALECTS)}.")
    return dialect
