-- A home of format 1, as its daemon wrote it. ROOT stands for the test's directory.
PRAGMA foreign_keys = OFF;
BEGIN TRANSACTION;
CREATE TABLE audit (id text primary key, at bigint not null, task_id text not null, attempt_id text, team text,
       repo text not null, kind text not null, tool text not null, outcome text not null, file text, command text);
INSERT INTO "audit" VALUES('dae463e28af8fd0938d12026',1798872130139,'merged','merged.1',NULL,'ROOT/repo','change','workspace','ok','x.txt',NULL);
CREATE TABLE entities (kind text not null, name text not null, body text not null, primary key (kind, name));
INSERT INTO "entities" VALUES('ledger','','{"tasksAdded":3,"noticesWritten":2,"held":true,"spend":{"day":0,"usd":0},"alarms":[]}');
INSERT INTO "entities" VALUES('queue','main in ROOT/repo/.git','{"key":"main in ROOT/repo/.git","name":"merge+1","gitDir":"ROOT/repo/.git","idleMs":1000,"waiting":[],"batch":[],"suspects":0,"candidate":null,"blocked":null,"job":null,"jobsIssued":3}');
CREATE TABLE journal (task_id text not null references tasks on delete cascade, seq integer not null,
       at bigint not null, type text not null, text text not null, primary key (task_id, seq));
INSERT INTO "journal" VALUES('merged',1,1798872129960,'started','attempt merged.1 started on scripted');
INSERT INTO "journal" VALUES('merged',2,1798872130157,'checking','checking 449d71e9d1');
INSERT INTO "journal" VALUES('merged',3,1798872130217,'passed','passed test');
INSERT INTO "journal" VALUES('merged',4,1798872130217,'merging','waiting to merge into main');
INSERT INTO "journal" VALUES('merged',5,1798872130293,'merged','merged into main as 449d71e9d1');
INSERT INTO "journal" VALUES('merged',6,1798872130325,'done','done');
INSERT INTO "journal" VALUES('stuck',1,1798872130527,'started','attempt stuck.1 started on scripted');
INSERT INTO "journal" VALUES('stuck',2,1798872130608,'failed','FAIL 1 of 1: changes');
INSERT INTO "journal" VALUES('stuck',3,1798872130608,'escalated','escalated: max_failures');
CREATE TABLE migrations (version integer primary key);
INSERT INTO "migrations" VALUES(1);
CREATE TABLE notices (seq bigint primary key, kind text not null, subject text not null,
       task_id text references tasks on delete cascade, state text not null, text text not null,
       created_at bigint not null, settled_at bigint, repo text, agent text, team text, owners text);
INSERT INTO "notices" VALUES(1,'done','task:merged','merged','pending','merged done (PASS): do merged
Checks: test passed
Merged: 1 file into main at 449d71e9d1
Cost: unknown, 1 attempt
The agent says:
  > Wrote x.
Next: heeler ack merged',1798872130325,NULL,'ROOT/repo','scripted',NULL,'  ');
INSERT INTO "notices" VALUES(2,'escalated','task:stuck','stuck','pending','stuck escalated (max_failures): do stuck
The gate failed 1 time.
Checks: changes failed
  | No file has changed since the task began.
Branch: heeler/stuck at 449d71e9d1, 0 files changed
Cost: unknown, 1 attempt
Next: heeler retry stuck --note TEXT or heeler cancel stuck',1798872130608,NULL,'ROOT/repo','scripted',NULL,'  ');
CREATE TABLE prompts (task_id text primary key references tasks on delete cascade, text text not null);
INSERT INTO "prompts" VALUES('merged','do merged');
INSERT INTO "prompts" VALUES('stuck','do stuck');
INSERT INTO "prompts" VALUES('queued','do queued');
CREATE TABLE sessions (id text primary key, task_id text, updated_at bigint not null, body text not null);
CREATE TABLE tallies (day integer not null, agent text not null, team text not null, metric text not null,
       count bigint not null, sum double precision not null, primary key (day, agent, team, metric));
INSERT INTO "tallies" VALUES(20820,'scripted','','attempts',2,2.0);
INSERT INTO "tallies" VALUES(20820,'scripted','','tool_calls',2,0.0);
INSERT INTO "tallies" VALUES(20820,'scripted','','outcome PASS',1,1.0);
INSERT INTO "tallies" VALUES(20820,'scripted','','outcome escalated',1,1.0);
CREATE TABLE tasks (id text primary key, seq bigint not null unique, state text not null, live integer not null,
       team text, ended_at bigint, body text not null);
INSERT INTO "tasks" VALUES('merged',1,'done',0,NULL,1798872130325,'{"id":"merged","seq":1,"spec":{"title":"do merged","promptHash":"91cc3868c3469f7c068c1909ddfbb66a09f154c6f7899f890b98d57b0298c857","repo":"ROOT/repo","checkout":"ROOT/repo","gitDir":"ROOT/repo/.git","sharedDir":null,"target":"main","addedOn":"da15edea06ed89dfef15e1f3fdae6c25a1a67696","agent":"scripted","team":null,"priority":0,"readOnly":false,"merge":true,"attached":null,"firstAttempt":1,"timeout":null,"budgetUsd":null},"gate":{"setup":null,"setupTimeout":1800000,"copy":[],"checks":[{"name":"test","run":"true","timeout":1200000,"goal":false}],"protect":[],"reviewer":null,"maxFailures":1,"mergeVia":"local","remote":"origin"},"createdAt":1798872129864,"endedAt":1798872130325,"state":"done","overall":"PASS","ending":{"state":"done","reason":null,"detail":""},"job":null,"jobsIssued":5,"slot":null,"needs":"worker","stoppedFor":null,"claim":null,"lastRequest":null,"attempts":[{"number":1,"role":"worker","agent":"scripted","resumed":false,"messagesBefore":0,"startedAt":1798872129960,"endedAt":1798872130036,"working":true,"editWarnings":0,"death":null,"recovery":null,"question":null,"usd":null,"activity":{"models":[],"tokens":null,"callsByTool":{},"editsByFile":{},"denials":[]}}],"tally":{"failures":0,"failuresByCheck":{},"deaths":0,"conflicts":0,"ms":33,"usd":0,"wasDone":true},"retriedAt":0,"journalLength":6,"payer":null,"conversation":null,"messages":[],"summary":"Wrote x.","worktree":null,"origin":{"base":"da15edea06ed89dfef15e1f3fdae6c25a1a67696","tip":"da15edea06ed89dfef15e1f3fdae6c25a1a67696","hasNewConflicts":false,"conflicts":[]},"behindTarget":false,"work":{"commit":"449d71e9d1df507ee287ef671fc8f0f7cdbc72bf","snapshot":"449d71e9d1df507ee287ef671fc8f0f7cdbc72bf","files":["x.txt"],"fileCount":1,"unsaved":[]},"results":[{"name":"test","run":"true","status":"passed","output":"","ms":5}],"weakened":[],"merged":{"commit":"449d71e9d1df507ee287ef671fc8f0f7cdbc72bf"},"owners":[],"parents":[],"followers":[]}');
INSERT INTO "tasks" VALUES('stuck',2,'escalated',0,NULL,1798872130608,'{"id":"stuck","seq":2,"spec":{"title":"do stuck","promptHash":"2aa159b9c93ba2dcb3d596475da5ac2d1e3e3ead7a78a34d2386682b65dffd77","repo":"ROOT/repo","checkout":"ROOT/repo","gitDir":"ROOT/repo/.git","sharedDir":null,"target":"main","addedOn":"449d71e9d1df507ee287ef671fc8f0f7cdbc72bf","agent":"scripted","team":null,"priority":0,"readOnly":false,"merge":false,"attached":null,"firstAttempt":1,"timeout":null,"budgetUsd":null},"gate":{"setup":null,"setupTimeout":1800000,"copy":[],"checks":[{"name":"test","run":"true","timeout":1200000,"goal":false}],"protect":[],"reviewer":null,"maxFailures":1,"mergeVia":"local","remote":"origin"},"createdAt":1798872130459,"endedAt":1798872130608,"state":"escalated","overall":"ESCALATE","ending":{"state":"escalated","reason":"max_failures","detail":"The gate failed 1 time."},"job":null,"jobsIssued":3,"slot":null,"needs":"worker","stoppedFor":null,"claim":null,"lastRequest":null,"attempts":[{"number":1,"role":"worker","agent":"scripted","resumed":false,"messagesBefore":0,"startedAt":1798872130527,"endedAt":1798872130587,"working":true,"editWarnings":0,"death":null,"recovery":null,"question":null,"usd":null,"activity":{"models":[],"tokens":null,"callsByTool":{},"editsByFile":{},"denials":[]}}],"tally":{"failures":1,"failuresByCheck":{"changes":1},"deaths":0,"conflicts":0,"ms":27.99755859375,"usd":0,"wasDone":false},"retriedAt":0,"journalLength":3,"payer":null,"conversation":null,"messages":[],"summary":"","worktree":"ROOT/state/worktrees/stuck","origin":{"base":"449d71e9d1df507ee287ef671fc8f0f7cdbc72bf","tip":"449d71e9d1df507ee287ef671fc8f0f7cdbc72bf","hasNewConflicts":false,"conflicts":[]},"behindTarget":false,"work":{"commit":"449d71e9d1df507ee287ef671fc8f0f7cdbc72bf","snapshot":"449d71e9d1df507ee287ef671fc8f0f7cdbc72bf","files":[],"fileCount":0,"unsaved":[]},"results":[{"name":"changes","run":null,"status":"failed","output":"No file has changed since the task began.","ms":0}],"weakened":[],"merged":null,"owners":[],"parents":[],"followers":[]}');
INSERT INTO "tasks" VALUES('queued',3,'queued',1,NULL,NULL,'{"id":"queued","seq":3,"spec":{"title":"do queued","promptHash":"f9edfa3b9d420b208cb2524e21f0ed7182e3cdc9b47008aa1e76b787f17402c5","repo":"ROOT/repo","checkout":"ROOT/repo","gitDir":"ROOT/repo/.git","sharedDir":null,"target":"main","addedOn":"449d71e9d1df507ee287ef671fc8f0f7cdbc72bf","agent":"scripted","team":null,"priority":0,"readOnly":false,"merge":true,"attached":null,"firstAttempt":1,"timeout":null,"budgetUsd":null},"gate":{"setup":null,"setupTimeout":1800000,"copy":[],"checks":[{"name":"test","run":"true","timeout":1200000,"goal":false}],"protect":[],"reviewer":null,"maxFailures":1,"mergeVia":"local","remote":"origin"},"createdAt":1798872130804,"endedAt":null,"state":"queued","overall":null,"ending":null,"job":null,"jobsIssued":0,"slot":null,"needs":"worker","stoppedFor":null,"claim":null,"lastRequest":null,"attempts":[],"tally":{"failures":0,"failuresByCheck":{},"deaths":0,"conflicts":0,"ms":0,"usd":0,"wasDone":false},"retriedAt":0,"journalLength":0,"payer":null,"conversation":null,"messages":[],"summary":"","worktree":null,"origin":null,"behindTarget":false,"work":null,"results":[],"weakened":[],"merged":null,"owners":[],"parents":[],"followers":[]}');
CREATE UNIQUE INDEX tasks_by_folded_id on tasks (lower(id));
CREATE INDEX tasks_by_state on tasks (state, seq);
CREATE INDEX tasks_by_ending on tasks (ended_at);
CREATE INDEX tasks_by_life on tasks (live);
CREATE INDEX journal_by_type on journal (type, at);
CREATE INDEX notices_by_state on notices (state, seq);
CREATE INDEX notices_by_subject on notices (subject, state);
CREATE INDEX notices_by_task on notices (task_id);
CREATE INDEX audit_by_time on audit (at);
CREATE INDEX audit_by_task on audit (task_id, at);
CREATE INDEX audit_by_file on audit (file, at);
CREATE INDEX audit_by_team on audit (team, at);
CREATE INDEX sessions_by_task on sessions (task_id, updated_at);
COMMIT;
