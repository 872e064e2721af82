-- The index of a folder of stored visits. After a change, raise VERSION in index.py, and
-- add to the upgrade there.

CREATE TABLE state (
    stamp TEXT,  -- of the folder when the index last matched it
    running_s REAL,  -- how long boards have been on with this index
    uptime_s REAL,  -- when running_s was saved
    size_bytes INTEGER,
    offset_s REAL,  -- a synchronised clock less running_s. It changes when the clock jumps
    doubted_until_s REAL DEFAULT 0  -- in running time: until then the clock ages no visit
);
INSERT INTO state VALUES (NULL, 0, 0, 0, NULL, 0);

CREATE TABLE visits (
    number INTEGER PRIMARY KEY AUTOINCREMENT,  -- in the order of storing
    folder TEXT UNIQUE,
    id TEXT,
    time_s REAL,
    seen_s REAL,  -- when it was announced, or else its end
    device TEXT,
    outcome TEXT,
    person TEXT,
    visitor TEXT,
    score REAL,  -- unless the owner corrected it
    stored_s REAL,  -- by a synchronised clock; infinite until there is one
    running_s REAL,  -- state's, when it was stored
    size_bytes INTEGER,
    features BLOB,
    record TEXT  -- without the features; null while the file is being replaced
);
CREATE INDEX by_id ON visits (id);
CREATE INDEX by_time ON visits (time_s, id);
CREATE INDEX by_person ON visits (person, time_s, device, score) WHERE person IS NOT NULL;
CREATE INDEX by_visitor ON visits (visitor, time_s) WHERE visitor IS NOT NULL;
CREATE INDEX by_storing ON visits (stored_s);
CREATE INDEX by_running ON visits (device, running_s);
CREATE INDEX unfinished ON visits (folder) WHERE record IS NULL;

CREATE TRIGGER growing AFTER INSERT ON visits BEGIN
    UPDATE state SET size_bytes = size_bytes + new.size_bytes;
END;
CREATE TRIGGER shrinking AFTER DELETE ON visits BEGIN
    UPDATE state SET size_bytes = size_bytes - old.size_bytes;
END;

-- A summary of each stranger's visits.
CREATE TABLE visitors (
    id TEXT PRIMARY KEY,
    visits INTEGER,
    first_s REAL,
    last_s REAL,
    features BLOB  -- the mean of the latest, in float32
);
CREATE INDEX by_last_visit ON visitors (last_s);

-- The people of the model, and those of earlier models who still have visits.
CREATE TABLE members (
    id TEXT PRIMARY KEY,
    name TEXT,
    kind TEXT,
    example_count INTEGER,
    examples BLOB,
    since INTEGER,  -- the last visit before their features changed
    key TEXT DEFAULT ''
);

-- How well a door knew a member at first, which outlasts the visits that it came from.
CREATE TABLE baselines (
    person TEXT REFERENCES members ON DELETE CASCADE ON UPDATE CASCADE,
    device TEXT,
    score REAL,
    days INTEGER,
    last_number INTEGER,
    PRIMARY KEY (person, device)
);

-- Deletions by another process, until the service has put them in its log.
CREATE TABLE unlogged (line TEXT);
