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
END
$$
