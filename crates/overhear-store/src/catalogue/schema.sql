CREATE TABLE state (
    -- Rises with every change that searches can see.
    generation INTEGER NOT NULL,
    next_entry INTEGER NOT NULL,
    next_segment INTEGER NOT NULL
) STRICT;
INSERT INTO state VALUES (0, 1, 1);

-- What `index` without a path scans again.
CREATE TABLE roots (path BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;

-- The patterns that keep files out of a folder.
CREATE TABLE exclusions (path BLOB NOT NULL, pattern TEXT NOT NULL) STRICT;

-- The folders that peers may search.
CREATE TABLE shares (path BLOB PRIMARY KEY, downloads INTEGER NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    path BLOB NOT NULL UNIQUE,
    bytes INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    -- The versions of the analyses that were run, and a checksum of its CUE sheet.
    -- 0 asks for the file to be read again.
    recipe INTEGER NOT NULL,
    -- BLAKE3 of the content; NULL for a refused file.
    hash BLOB,
    -- Why the file was refused or, if it has a hash, how it is damaged.
    reason TEXT,
    offline INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX files_by_size ON files (bytes);

CREATE TABLE tracks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    -- A file may hold several tracks: this one's number among them, and where it starts.
    part INTEGER NOT NULL,
    offset REAL,
    -- The key of the track's analyses in the segments. A new analysis gets a new entry.
    entry INTEGER NOT NULL UNIQUE,
    duration REAL NOT NULL,
    title TEXT,
    artist TEXT,
    album TEXT,
    genre TEXT,
    year INTEGER,
    track_number INTEGER,
    codec TEXT NOT NULL,
    lossless INTEGER NOT NULL,
    sample_rate INTEGER NOT NULL,
    channels INTEGER NOT NULL,
    UNIQUE (file, part)
) STRICT;

CREATE TABLE segments (id INTEGER PRIMARY KEY) STRICT;

-- Entries that are still in a segment but belong to no track. A merge drops them.
CREATE TABLE dead (entry INTEGER PRIMARY KEY) STRICT;
CREATE TRIGGER bury_removed AFTER DELETE ON tracks BEGIN
    INSERT INTO dead VALUES (old.entry);
END;
CREATE TRIGGER bury_replaced AFTER UPDATE OF entry ON tracks BEGIN
    INSERT INTO dead VALUES (old.entry);
END;
