PRAGMA user_version = 1;
CREATE TABLE items (key TEXT PRIMARY KEY, text TEXT NOT NULL, spans TEXT NOT NULL, unmatched TEXT NOT NULL, methods TEXT NOT NULL);
CREATE TABLE verdicts (item TEXT NOT NULL REFERENCES items, assessor TEXT NOT NULL, relevant INTEGER NOT NULL, note TEXT NOT NULL, seconds REAL, correction TEXT, PRIMARY KEY (item, assessor));
INSERT INTO items VALUES ('k', 'I cry.', '[{"start": 0, "end": 6, "symptoms": ["crying"], "score": 0.9, "quoted": false}]', '[]', '["tagger"]');
INSERT INTO verdicts VALUES ('k', 'A', 0, 'a film', 3.5, '[]');
