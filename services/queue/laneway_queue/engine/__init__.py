"""Applies operations to sessions, many in each transaction.

An operation waits in `operation_queue` until the loop in `engine` takes it. `transaction` then
locks and loads its session (`batch`), applies the rules, starts runs that fit (`admission`), writes
back, commits, and tells the workers (`delivery`). If the replica can foresee all that it would
read, it applies the rules first, and one statement locks, checks and writes (`optimistic`).

Invariants:
- A session changes only under its row lock, and a slot is taken only under its lane's lock.
  An optimistic commit shares that lock, and to take a slot it also holds the lane's second lock.
- A replica has two transactions under way at most, so that Python works on one while PostgreSQL
  works on the other. Each claims its sessions and streams until it has committed and sent its
  frames, which keeps both operations and frames in order.
- Nothing is told to a caller, a worker or another replica before its transaction has committed.
- Nothing is known only in memory. What follows from a cached session is stored only if its stamp
  is the locked row's, and what a worker is sent follows from stored state, so any replica can take
  over.
- A wrong forecast leaves no trace, so a rule keeps nothing in its operation from an earlier try.

Lock order: new sessions are inserted by key; then sessions are locked by key; then lanes; then
their second locks. Any further session is taken only with SKIP LOCKED. An optimistic commit inserts
its new sessions last, and so gives up if it has to wait for one.
"""
