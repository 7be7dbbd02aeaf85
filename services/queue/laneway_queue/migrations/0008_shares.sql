-- A serving replica locks sessions first. Doing the same here makes a deadlock with it unlikely.
LOCK TABLE queue.sessions, queue.lanes, queue.runs, queue.messages;

-- A share is a principal's or a connector's, and a subshare is a part that its sender named.
ALTER TABLE queue.messages
    ADD COLUMN share text COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN subshare text COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE queue.runs
    ADD COLUMN share text COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN subshare text COLLATE "C" NOT NULL DEFAULT '';
-- These are the queued runs. A statement that names them in this way cannot be planned with
-- `runs_in_line`, where it would read past every other share.
CREATE INDEX runs_by_share ON queue.runs (pool, lane, share, subshare, queued_at, id)
    WHERE state < 'running';

ALTER TABLE queue.lanes
    ADD COLUMN share_cap integer CHECK (share_cap >= 1),
    ADD COLUMN rate_runs integer CHECK (rate_runs >= 1),
    ADD COLUMN rate_period interval CHECK (rate_period > '0'),
    ADD CONSTRAINT a_rate_is_runs_in_a_period CHECK ((rate_runs IS NULL) = (rate_period IS NULL));
CREATE INDEX lanes_with_a_cap ON queue.lanes (name) WHERE share_cap IS NOT NULL;

-- For each pool, the lanes in which it has a run ready to start, the shares of each, and the
-- subshares of those. A row changes only under its lane's lock.
CREATE TYPE queue.waitlist_level AS ENUM ('lane', 'share', 'subshare');
CREATE TABLE queue.waitlist (
    lane     text COLLATE "C" NOT NULL,
    level    queue.waitlist_level NOT NULL,
    pool     text COLLATE "C" NOT NULL,
    share    text COLLATE "C" NOT NULL,
    subshare text COLLATE "C" NOT NULL,
    -- Its place among its siblings. A lane has none while it is full or paused.
    since    timestamptz,
    run_id   text COLLATE "C" NOT NULL,
    PRIMARY KEY (lane, level, pool, share, subshare),
    CONSTRAINT only_a_lane_can_be_closed CHECK (since IS NOT NULL OR level = 'lane')
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);
CREATE INDEX open_lanes ON queue.waitlist (pool, since, run_id)
    WHERE level = 'lane' AND since IS NOT NULL;
CREATE INDEX waiting_shares ON queue.waitlist (pool, lane, since, run_id) WHERE level = 'share';
CREATE INDEX waiting_subshares ON queue.waitlist (pool, lane, share, since, run_id)
    WHERE level = 'subshare';

INSERT INTO queue.waitlist
SELECT lane, level, pool, '', '', min(queued_at), min(id)
FROM queue.runs, unnest(enum_range(NULL::queue.waitlist_level)) AS level
WHERE state = 'queued' AND queued_at <= queue.now() GROUP BY lane, level, pool;
UPDATE queue.waitlist SET since = NULL, run_id = ''
WHERE level = 'lane' AND (SELECT count(*) FROM queue.sessions WHERE held_lane = lane) >= coalesce(
    (SELECT CASE WHEN paused THEN 0 ELSE concurrency END FROM queue.lanes WHERE name = lane), 1
);

-- The runs that count toward their sender's rate, each until `expires_at`.
CREATE TABLE queue.paced_runs (
    run_id     text COLLATE "C" PRIMARY KEY,
    session    text COLLATE "C" NOT NULL,
    lane       text COLLATE "C" NOT NULL,
    -- A digest of the share and the sender.
    sender     bytea NOT NULL,
    joins_at   timestamptz NOT NULL,
    expires_at timestamptz NOT NULL,
    -- The lane's rate has changed before the run could join, so it is to be timed anew.
    outdated   boolean NOT NULL DEFAULT false
);
CREATE INDEX paced_runs_by_sender ON queue.paced_runs (lane, sender, expires_at) WHERE NOT outdated;
CREATE INDEX paced_runs_by_age ON queue.paced_runs (outdated, expires_at, run_id);

-- The settings and the load of each of these lanes. A volatile function takes a new snapshot, so a
-- statement that calls it after waiting for the lanes' locks sees what their last holder committed.
CREATE FUNCTION queue.lane_states(names text[])
RETURNS TABLE (
    name text, concurrency integer, paused boolean, share_cap integer, rate_runs integer,
    rate_period interval, held bigint, waiting_pools text[]
) LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RETURN QUERY
    SELECT given, l.concurrency, l.paused, l.share_cap, l.rate_runs, l.rate_period,
           (SELECT count(*) FROM queue.sessions WHERE held_lane = given),
           ARRAY(SELECT pool FROM queue.waitlist WHERE lane = given AND level = 'lane')
    FROM unnest(names) AS given
    LEFT JOIN LATERAL (SELECT * FROM queue.lanes WHERE lanes.name = given LIMIT 1) l ON true;
END $$;
