CREATE TABLE header (
    -- Random, to tell this database from one that takes its place.
    id INTEGER NOT NULL,
    -- Rises with every change that searches can see.
    generation INTEGER NOT NULL,
    next_entry INTEGER NOT NULL,
    next_segment INTEGER NOT NULL
) STRICT;
INSERT INTO header VALUES (random(), 0, 1, 1);

-- The known folders: what `index` without a path scans again.
CREATE TABLE roots (path BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;

-- The patterns that keep files out of a folder.
CREATE TABLE exclusions (path BLOB NOT NULL, pattern TEXT NOT NULL) STRICT;

-- The folders that peers may search.
CREATE TABLE shares (path BLOB PRIMARY KEY, downloads INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- The folders in which files were found. Two drives that were mounted at one path have a row each.
CREATE TABLE folders (
    id INTEGER PRIMARY KEY,
    -- NULL for the folder at which a scan starts.
    parent INTEGER,
    path BLOB NOT NULL,
    -- A `FolderKind`.
    kind INTEGER NOT NULL,
    -- An `Identity`; NULL if the folder has not been seen since format 1.
    inode INTEGER,
    born_ns INTEGER
) STRICT;
CREATE INDEX folders_by_path ON folders (path);
CREATE INDEX folders_by_parent ON folders (parent);

-- One row for each file, however many paths lead to it.
CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    -- Copied from the best of its rows in `paths`.
    path BLOB NOT NULL,
    state INTEGER NOT NULL,
    -- A `Stamp`.
    bytes INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    changed_ns INTEGER NOT NULL,
    inode INTEGER,
    born_ns INTEGER,
    -- The versions of the analyses that were run, and a checksum of its CUE sheet.
    -- 0 asks for the file to be read again.
    recipe INTEGER NOT NULL,
    -- BLAKE3 of the content; NULL for a refused file.
    hash BLOB,
    -- Why the file was refused or, if it has a hash, how it is damaged.
    reason TEXT
) STRICT;
CREATE INDEX files_by_path ON files (path);
CREATE INDEX files_by_size ON files (bytes);
CREATE INDEX files_by_inode ON files (inode);
CREATE INDEX files_by_hash ON files (hash);
CREATE INDEX unlisted_files ON files (state) WHERE state > 1;

CREATE TABLE paths (
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    -- As the user sees it, through any links.
    path BLOB NOT NULL,
    -- The same without links; NULL if it has none.
    real BLOB,
    -- The row of the folder that holds it.
    folder INTEGER NOT NULL,
    -- A `PathState`.
    state INTEGER NOT NULL,
    -- When a cached or deleted file is forgotten.
    expires_ns INTEGER,
    PRIMARY KEY (file, path)
) STRICT, WITHOUT ROWID;
CREATE INDEX paths_by_path ON paths (path);
CREATE INDEX paths_by_real ON paths (real) WHERE real NOT NULL;
CREATE INDEX paths_by_folder ON paths (folder);
CREATE INDEX paths_by_expiry ON paths (expires_ns) WHERE expires_ns NOT NULL;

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
CREATE INDEX tracks_by_duration ON tracks (duration);

CREATE TABLE segments (
    id INTEGER PRIMARY KEY,
    -- From the segment's trailer, so that another database's segment is never taken for it.
    -- NULL for a segment of format 1.
    checksum INTEGER
) STRICT;

-- Entries that are still in a segment but belong to no track. A merge drops them.
CREATE TABLE dead (entry INTEGER PRIMARY KEY) STRICT;
CREATE TRIGGER bury_removed AFTER DELETE ON tracks BEGIN
    INSERT INTO dead VALUES (old.entry);
END;
CREATE TRIGGER bury_replaced AFTER UPDATE OF entry ON tracks BEGIN
    INSERT INTO dead VALUES (old.entry);
END;
