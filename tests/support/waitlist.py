"""The waitlist's invariants, worked out from the runs by other means than the service's."""

# One statement, so that it sees one commit. A run that is due and not yet ticked may be left out.
_DIFFERENCES = """
    WITH nodes AS (
        SELECT lane, node.*, pool, bool_or(s.wake_at IS NULL) AS is_required
        FROM queue.runs r JOIN queue.sessions s ON s.key = r.session, LATERAL (
            VALUES ('lane'::queue.waitlist_level, '', ''), ('share', share, ''),
                   ('subshare', share, subshare)
        ) AS node (level, share, subshare)
        WHERE state = 'queued' AND queued_at <= queue.now() GROUP BY 1, 2, 3, 4, 5
    ), compared AS (
        SELECT lane, level, pool, share, subshare, CASE
            WHEN w.run_id IS NULL THEN CASE WHEN is_required THEN 'missing' END
            WHEN is_required IS NULL THEN 'empty'
            WHEN level = 'lane' AND (since IS NOT NULL) <> (
                NOT coalesce(paused, false)
                AND (SELECT count(*) FROM queue.runs r WHERE r.lane = w.lane AND state = 'running')
                    < coalesce(concurrency, 1)
            ) THEN 'wrongly open or closed'
        END AS fault
        FROM nodes FULL JOIN queue.waitlist w USING (lane, level, pool, share, subshare)
        LEFT JOIN queue.lanes ON name = lane
    )
    SELECT * FROM compared WHERE fault IS NOT NULL
"""


async def differences(sql):
    return [tuple(row) for row in await sql.fetch(_DIFFERENCES)]
