-- +goose Up
-- A member's account that no person signs in to, and whose keys do not lapse. sponsor_id is the owner who said so.
CREATE TABLE bots (
    account_id TEXT COLLATE "C" PRIMARY KEY NOT NULL REFERENCES accounts (id),
    sponsor_id TEXT COLLATE "C" NOT NULL REFERENCES accounts (id)
);
