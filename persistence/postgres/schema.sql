-- One statement, so that a server that freezes midway holds no lock.
DO $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('taskhelix schema'));
    CREATE TABLE IF NOT EXISTS taskhelix_format (version integer NOT NULL);
    IF EXISTS (SELECT FROM taskhelix_format) THEN
        RETURN;
    END IF;
    INSERT INTO taskhelix_format VALUES (1);

    CREATE TABLE taskhelix_heads (
        scope   text COLLATE "C" PRIMARY KEY,
        "group" text COLLATE "C" NOT NULL,
        version bigint NOT NULL,
        cleared bigint NOT NULL,
        summary bytea
    ) WITH (fillfactor = 50);
    CREATE INDEX ON taskhelix_heads ("group");

    CREATE TABLE taskhelix_records (
        scope   text COLLATE "C",
        paged   boolean,
        key     bytea,
        version bigint NOT NULL,
        expires timestamptz,
        value   bytea NOT NULL,
        PRIMARY KEY (scope, paged, key)
    );
    CREATE INDEX ON taskhelix_records (scope, version) WHERE NOT paged;
    CREATE INDEX ON taskhelix_records (expires) WHERE expires IS NOT NULL;

    -- $1 scope, $2 expected version, $3 group, $4 summary, $5 clear, $6 to $9 the records, $10 channel, $11 notice.
    CREATE PROCEDURE taskhelix_commit(
        text, bigint, text, bytea, boolean, boolean[], bytea[], timestamptz[], bytea[], text, text, INOUT applied boolean
    ) LANGUAGE plpgsql AS $commit$
    BEGIN
        WITH created AS (
            INSERT INTO taskhelix_heads (scope, "group", version, cleared, summary)
            SELECT $1::text, $3::text, 1, $5::boolean::integer, $4::bytea WHERE $2::bigint = 0
            ON CONFLICT DO NOTHING
            RETURNING version
        ), moved AS (
            UPDATE taskhelix_heads
            SET version = version + 1, "group" = $3, summary = $4, cleared = CASE WHEN $5 THEN version + 1 ELSE cleared END
            WHERE scope = $1 AND version = $2
            RETURNING version
        ), head AS (
            SELECT version FROM created UNION ALL SELECT version FROM moved
        ), batch AS (
            SELECT DISTINCT ON (paged, key) paged, key, expires, value
            FROM unnest($6::boolean[], $7::bytea[], $8::timestamptz[], $9::bytea[]) WITH ORDINALITY AS given (paged, key, expires, value, place)
            ORDER BY paged, key, place DESC
        ), removed AS (
            -- One statement cannot both delete a row and write it. EXCEPT stays fast however large both sides are.
            DELETE FROM taskhelix_records
            WHERE $5 AND EXISTS (SELECT FROM head) AND scope = $1 AND (paged, key) IN (
                SELECT paged, key FROM taskhelix_records WHERE scope = $1 EXCEPT SELECT paged, key FROM batch
            )
        ), written AS (
            INSERT INTO taskhelix_records (scope, paged, key, version, expires, value)
            SELECT $1, paged, key, version, expires, value FROM head, batch
            ON CONFLICT (scope, paged, key) DO UPDATE SET version = excluded.version, expires = excluded.expires, value = excluded.value
        )
        SELECT EXISTS (SELECT FROM head) INTO applied;
        -- Transactions that notify commit one at a time, so the notice gets its own, which has nothing to sync.
        -- The database runs this to its end even if the caller has died.
        IF applied THEN
            COMMIT;
            PERFORM pg_notify($10, $11);
            COMMIT;
        END IF;
    END
    $commit$;
END
$$
