"""How each SQL engine spells what the query needs. In a template, {0} is the operand."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal

from gaintree.display import exact_number
from gaintree.errors import GaintreeError
from gaintree.schema.names import quoted
from gaintree.schema.schema import ClassValue

_CONTROL = r"\x00-\x1f\x7f"
_ODD = _CONTROL + r"\\"


def _fields(spelled: str) -> dict[str, str]:
    """A dialect's words for strftime's letters. A dash stands for one that it lacks."""
    pairs = zip("YymdbBHIMSfp", spelled.split(), strict=True)
    return {letter: word for letter, word in pairs if word != "-"}


@dataclass(frozen=True, kw_only=True)
class Dialect:
    title: str
    quotes: str = '""'
    names_keep_case: bool = False
    # Whether a backslash escapes in a string. If not, `character` and `joined` write odd ones.
    escapes: bool = False
    string: str = "'{0}'"
    character: str = "CHR({0})"
    joined: tuple[str, str] = ("({0})", " || ")
    float64: str = "{0}e0"
    truth: tuple[str, str] = ("FALSE", "TRUE")
    greatest: str = "GREATEST"
    # How working columns are kept out of the result, and the words that it takes: see sql_query.
    layout: Literal["joins", "exclude", "subquery", "json"]
    keyword: str

    text: str  # any value as text that compares case by case
    is_text: str
    number: str  # a number, or text that holds one, as a float64; NULL for a blank or NaN
    moment: str  # a date, a timestamp or ISO text as a timestamp
    zoned: str  # the same, in UTC, for text that ends in an offset
    day: str = "CAST({0} AS DATE)"
    date_literal: str = "DATE '{0}'"
    moment_literal: str = "TIMESTAMP '{0}'"
    parsed: str = ""  # text as a timestamp, by the format {1} or SQL Server's style {2}
    date_fields: Mapping[str, str] = field(default_factory=dict)
    date_letter: str = "{0}"  # a letter of a format that stands for itself

    def name(self, name: str) -> str:
        opening, closing = self.quotes[0], self.quotes[1]
        if self.title == "BigQuery":
            return _escaped(name, "`")
        return opening + _checked(name).replace(closing, closing * 2) + closing

    def usable_name(self, name: str) -> str:
        """A name that the engine allows for a new column."""
        return re.sub(r"\W", "_", name) if self.title == "BigQuery" else name

    def literal(self, text: str) -> str:
        if self.escapes:
            return _escaped(text, "'")
        # Settings change what a backslash means in MySQL and PostgreSQL, so none is written.
        runs = re.findall(f"([{_ODD}])|([^{_ODD}]+)", _checked(text).replace("'", "''"))
        pieces = [
            self.character.format(ord(odd)) if odd else self.string.format(plain)
            for odd, plain in runs or [("", "")]
        ]
        return self.join(pieces)

    def join(self, pieces: Sequence[str]) -> str:
        wrapper, separator = self.joined
        return wrapper.format(separator.join(pieces)) if len(pieces) > 1 else pieces[0]

    def double(self, value: float) -> str:
        """A literal that is this very float64, never a decimal."""
        text = repr(float(value) + 0.0)
        if self.title == "SQLite":
            # Its parser can round wrongly when the digits lie almost midway between two floats.
            doubtful = abs(Fraction(text) - Fraction(value)) > 0.49 * math.ulp(value) > 0
            return f"{value:.19g}" if doubtful else text
        return text if "e" in text else self.float64.format(text)

    def bound(self, value: float) -> str:
        whole = value.is_integer() and abs(value) < 2**31
        return exact_number(value) if whole else self.double(value)

    def label(self, value: ClassValue) -> str:
        if isinstance(value, bool):
            return self.truth[value]
        if isinstance(value, str):
            return self.literal(value)
        return self.double(value) if isinstance(value, float) else str(value)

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
        raise GaintreeError(
            f"SQL cannot hold the NUL in {quoted(text)}. Remove it, and train again."
        )
    return text


DIALECTS = {
    "sqlite": Dialect(
        title="SQLite",
        character="char({0})",
        greatest="max",
        layout="json",
        keyword="LIMIT 1 OFFSET 0",
        text="CAST({0} AS TEXT)",
        is_text="typeof({0}) = 'text'",
        number="CASE WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL) END",
        moment="julianday({0})",
        zoned="julianday({0})",
        day="date({0})",
        date_literal="'{0}'",
        moment_literal="julianday('{0}')",
        date_fields=_fields("Y y m d b B H I M S f p"),
    ),
    "duckdb": Dialect(
        title="DuckDB",
        layout="exclude",
        keyword="EXCLUDE",
        text="CAST({0} AS VARCHAR)",
        is_text="typeof({0}) = 'VARCHAR'",
        number="NULLIF(TRY_CAST({0} AS DOUBLE), 'NaN')",
        moment="CAST({0} AS TIMESTAMP)",
        zoned="(CAST({0} AS TIMESTAMPTZ) AT TIME ZONE 'UTC')",
        parsed="strptime({0}, {1})",
        date_fields=_fields("%Y %y %m %d %b %B %H %I %M %S %f %p"),
    ),
    "postgresql": Dialect(
        title="PostgreSQL",
        names_keep_case=True,
        float64="{0}::float8",
        layout="subquery",
        keyword="OFFSET 0",
        text="CAST({0} AS text)",
        is_text="pg_typeof({0})::text ~ 'char|text'",
        number="CASE WHEN {0}::text ~* '[0-9]|^[-+]?inf(inity)?$' THEN {0}::float8 END",
        moment="CAST({0} AS timestamp)",
        zoned="(CAST({0} AS timestamptz) AT TIME ZONE 'UTC')",
        parsed="to_timestamp({0}, {1})::timestamp",
        date_fields=_fields("YYYY - MM DD Mon FMMonth HH24 HH12 MI SS US AM"),
        date_letter='"{0}"',
    ),
    "mysql": Dialect(
        title="MySQL",
        quotes="``",
        character="CHAR({0} USING utf8mb4)",
        joined=("CONCAT({0})", ", "),
        layout="joins",
        keyword="CROSS JOIN LATERAL",
        text="CAST({0} AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin",
        is_text="CHARSET({0}) <> 'binary'",
        number="CASE WHEN {0} REGEXP '^ *[-+]?[0-9.]*[0-9][.]?([eE][-+]?[0-9]+)? *$' "
        "THEN CAST({0} AS DOUBLE) END",
        moment="CAST({0} AS DATETIME(6))",
        zoned="CONVERT_TZ(CAST(REPLACE({0}, 'Z', '+00:00') AS DATETIME(6)), @@time_zone, '+00:00')",
        parsed="STR_TO_DATE({0}, {1})",
        date_fields=_fields("%Y - %m %d %b %M %H %h %i %s %f %p"),
    ),
    "sqlserver": Dialect(
        title="SQL Server",
        quotes="[]",
        string="N'{0}'",
        character="NCHAR({0})",
        joined=("({0})", " + "),
        truth=("CAST(0 AS BIT)", "CAST(1 AS BIT)"),
        layout="joins",
        keyword="CROSS APPLY",
        text="CONVERT(NVARCHAR(4000), {0}, 126) COLLATE Latin1_General_BIN2",
        is_text="CAST(SQL_VARIANT_PROPERTY({0}, 'BaseType') AS VARCHAR(20)) LIKE '%char'",
        number="CASE WHEN {0} LIKE '%[0-9]%' THEN TRY_CAST({0} AS FLOAT) END",
        moment="CAST({0} AS DATETIME2)",
        zoned="CAST(SWITCHOFFSET(CAST({0} AS DATETIMEOFFSET), 0) AS DATETIME2)",
        date_literal="CAST('{0}' AS DATE)",
        moment_literal="CAST('{0}' AS DATETIME2)",
        parsed="CONVERT(DATETIME2, {0}, {2})",
        date_fields=_fields("yyyy - MM dd MMM MMMM HH hh mm ss f tt"),
    ),
    "bigquery": Dialect(
        title="BigQuery",
        escapes=True,
        float64="{0}",
        layout="exclude",
        keyword="EXCEPT",
        text="CAST({0} AS STRING)",
        is_text="TYPEOF({0}) = 'STRING'",
        number="IF(IS_NAN(SAFE_CAST({0} AS FLOAT64)), NULL, SAFE_CAST({0} AS FLOAT64))",
        moment="CAST({0} AS TIMESTAMP)",
        zoned="CAST({0} AS TIMESTAMP)",
        parsed="PARSE_TIMESTAMP({1}, {0})",
        date_fields=_fields("%Y %y %m %d %b %B %H %I %M %S - %p"),
    ),
    "snowflake": Dialect(
        title="Snowflake",
        names_keep_case=True,
        escapes=True,
        float64="'{0}'::DOUBLE",
        layout="exclude",
        keyword="EXCLUDE",
        text="COLLATE(CAST({0} AS VARCHAR), '')",
        is_text="SYSTEM$TYPEOF({0}) LIKE 'VARCHAR%'",
        number="CASE WHEN {0}::VARCHAR RLIKE '.*[0-9].*|-?inf' THEN {0}::DOUBLE END",
        moment="CAST({0} AS TIMESTAMP_NTZ)",
        zoned="CAST(CONVERT_TIMEZONE('UTC', CAST({0} AS TIMESTAMP_TZ)) AS TIMESTAMP_NTZ)",
        moment_literal="CAST('{0}' AS TIMESTAMP_NTZ)",
        parsed="TO_TIMESTAMP_NTZ({0}, {1})",
        date_fields=_fields("YYYY - MM DD MON MMMM HH24 HH12 MI SS FF AM"),
        date_letter='"{0}"',
    ),
    "spark": Dialect(
        title="Spark",
        quotes="``",
        escapes=True,
        layout="joins",
        keyword="CROSS JOIN LATERAL",
        text="CAST({0} AS STRING)",
        is_text="typeof({0}) = 'string'",
        number="nanvl(TRY_CAST({0} AS DOUBLE), NULL)",
        moment="CAST({0} AS TIMESTAMP)",
        zoned="to_utc_timestamp(CAST({0} AS TIMESTAMP), current_timezone())",
        parsed="to_timestamp({0}, {1})",
        date_fields=_fields("yyyy - M d MMM MMMM H h mm ss SSSSSS a"),
        date_letter="'{0}'",
    ),
}
_ALIASES = {"postgres": "postgresql", "mssql": "sqlserver", "tsql": "sqlserver"}


def find_dialect(name: str) -> Dialect:
    key = re.sub(r"[ _-]", "", str(name).lower())
    if (dialect := DIALECTS.get(_ALIASES.get(key, key))) is None:
        raise GaintreeError(f"There is no `dialect` {name!r}. Choose from {', '.join(DIALECTS)}.")
    return dialect
