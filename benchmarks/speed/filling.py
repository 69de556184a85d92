"""Filling PostgreSQL with copies of really scored responses. It is SQL, as the ORM would take many minutes."""

from datetime import timedelta

from psycopg import Connection

_PLAN = """
CREATE TEMPORARY TABLE plan ON COMMIT DROP AS
SELECT n, at, n > %(count)s - %(whole)s AS is_whole,
    (%(seeds)s::uuid[])[1 + floor(random() * cardinality(%(seeds)s::uuid[]))] AS seed,
    (lpad(to_hex((date_part('epoch', at) * 1000)::bigint), 12, '0') || '7' || left(md5(n || at::text), 19))::uuid id,
    (SELECT max(id) FROM scoring_testtaker) + 1 + (n - 1) / %(each)s AS taker,
    (SELECT max(id) FROM scoring_sitting) + 1 + (n - 1) / %(each)s AS sitting,
    'exam-' || (n - 1) / %(each)s / 7000 AS exam,
    (n - 1) %% %(each)s = 0 AS is_first,
    CASE WHEN n %% 10007 = 0 THEN 'failed' WHEN n %% 33 = 0 THEN 'unscorable' ELSE 'scored' END AS status,
    CASE WHEN n %% 10007 > 0 AND n %% 33 > 0 THEN (SELECT max(id) FROM scoring_score) + n END AS score
FROM generate_series(1, %(count)s::bigint) n,
    LATERAL (SELECT now() - %(ago)s - %(span)s * (1 - n::float / %(count)s) AS at) moment
"""
_IS_OVERRIDDEN = "p.score IS NOT NULL AND p.n % 1009 = 0"


def add_copies(
    database: Connection,
    seeds: list[str],
    count: int,
    *,
    platform: int,
    span: timedelta,
    ago: timedelta = timedelta(),
    each: int = 5,
    whole: int = 0,
) -> None:
    """Add `count` responses, uploaded over a `span` that ended `ago`, with `each` for one test-taker.

    About 3% are unscorable, 5% flagged, 1% rated by two raters, 0.1% overridden and 0.01% failed. Only the newest
    `whole` have the bulky rows: an analysis, features and a webhook message.
    """
    values = {"seeds": seeds, "count": count, "span": span, "ago": ago, "each": each, "whole": whole}
    with database.transaction():
        database.execute("SET LOCAL session_replication_role = replica")  # no foreign key checks
        database.execute("SET LOCAL work_mem = '256MB'")
        database.execute(_PLAN, values)
        database.execute("ANALYZE plan")
        database.execute(f"""
            INSERT INTO scoring_testtaker (id, platform_id, external_id, created_at)
            SELECT taker, {platform}, md5(taker::text) || '@example.org', at FROM plan WHERE is_first;
            INSERT INTO scoring_sitting (id, test_taker_id, name, created_at)
            SELECT sitting, taker, exam, at FROM plan WHERE is_first
        """)
        _copy_responses(database, platform)
        kind = f"CASE WHEN {_IS_OVERRIDDEN} THEN 'override' ELSE 'machine' END"
        _copy(database, "score", "p.score IS NOT NULL", id="p.score", kind=kind, created_at="p.at")
        _copy(database, "storedanalysis", "p.is_whole")
        _copy(database, "storedfeatures", "p.is_whole AND p.score IS NOT NULL")
        _copy(database, "webhookdelivery", "p.is_whole", id="p.id", created_at="p.at")
        rating = {"id": "nextval('scoring_rating_id_seq')", "created_at": "p.at"}
        _copy(database, "rating", "p.score IS NOT NULL AND p.n % 100 = 0", **rating)
        for table in ("scoring_testtaker", "scoring_sitting", "scoring_score"):
            database.execute(f"SELECT setval('{table}_id_seq', max(id)) FROM {table}")


def _copy_responses(database: Connection, platform: int) -> None:
    if_scored = "CASE WHEN p.score IS NOT NULL THEN s.{} END".format
    _copy(
        database,
        "response",
        "true",
        id="p.id",
        platform_id=str(platform),
        test_taker_id="p.taker",
        sitting_id="p.sitting",
        sitting_name="p.exam",
        item="'item-' || p.n % 200",
        idempotency_key="gen_random_uuid()",
        fingerprint="repeat(md5(p.id::text), 2)",
        audio_name="to_char(p.at, 'YYYY-MM-DD/HH24/') || p.id",
        status="p.status",
        reason_code="CASE p.status WHEN 'unscorable' THEN 'silent' WHEN 'failed' THEN 'analysis_error' ELSE '' END",
        flagged="p.score IS NOT NULL AND p.n % 19 = 0",
        overridden=_IS_OVERRIDDEN,
        **dict.fromkeys(("created_at", "finished_at", "updated_at"), "p.at"),
        **dict.fromkeys(("machine_score_id", "current_score_id"), "p.score"),
        **{name: if_scored(name) for name in ("delivery", "level", "scale_low", "scale_high")},
    )


def _copy(database: Connection, model: str, condition: str, **changes: str) -> None:
    """For each line `p` of the plan, its seed's rows `s`, with `changes` as SQL expressions."""
    table, key = f"scoring_{model}", "id" if model == "response" else "response_id"
    columns = [column.name for column in database.execute(f"SELECT * FROM {table} LIMIT 0").description]
    values = ", ".join((changes | {key: "p.id"}).get(name, f's."{name}"') for name in columns)
    # The seeds are set apart first, or the join would scan the table that it is filling.
    database.execute(f"""
        WITH s AS MATERIALIZED (SELECT * FROM {table} WHERE {key} IN (SELECT DISTINCT seed FROM plan))
        INSERT INTO {table} SELECT {values} FROM plan p JOIN s ON s.{key} = p.seed WHERE {condition} ORDER BY p.n
    """)
