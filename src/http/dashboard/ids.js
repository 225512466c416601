// User ids as people paste them, and what the service knows of them.

import { api } from "./api.js";

const HEADER = /^(user|customer)?[ _-]?ids?$|^users?$/i;
const FROM_SPREADSHEET = /^\d+\.0+$/;
// With any of the marks that part thousands: a comma, a point, an apostrophe or a space of any width.
const GROUPED_DIGITS = /^[1-9]\d{0,2}([,.'’\s])\d{3}(\1\d{3})*$/;
const QUOTED = /^(["'])(.*)\1$/;
const ONE_QUOTED = /^"[^"]*"$|^'[^']*'$/;

async function unknownAmong(users) {
  const found = await api("user-lookups", { method: "POST", body: { users: [...new Set(users)] } });
  return new Set(found.unknown);
}

const severalColumns = (line) => new Error(`This looks like several columns, as in “${line}”. Paste only the column of ids.`);
const unquoted = (text) => text.replace(QUOTED, "$2");
const split = (text, separator) => text.split(separator).map((part) => part.trim()).filter(Boolean);

// Gives the ids, those of them that are unknown, and notes on how they were read. It throws where it would have to guess.
// An id may hold anything, so a text that is a known id as it stands is never taken apart.
export async function readIds(text) {
  const lines = split(text, "\n");
  const withTab = lines.find((line) => line.includes("\t"));
  if (withTab) throw severalColumns(withTab);

  const cellsOf = (line) => split(line, /[,;]/);
  const unknownAsTyped = await unknownAmong(lines.flatMap((line) => [line, ...cellsOf(line)]).filter((id) => id.length <= 256));
  const isKnown = (id) => id.length <= 256 && !unknownAsTyped.has(id);
  const notes = new Set();

  // A list that runs over several lines has a mark at the end of each.
  const runsOn = lines.slice(0, -1).every((line) => /[^,;][,;]$/.test(line)) && !/[,;]$/.test(lines.at(-1));
  const rows = lines.filter((line) => !isKnown(line) && !ONE_QUOTED.test(line) && split(line, /[,;|\s]/).length > 1);
  if (rows.length > 1 && !runsOn) throw severalColumns(rows[0]);

  if (lines.length > 1 && !isKnown(lines[0]) && HEADER.test(unquoted(lines[0]))) notes.add(`“${lines.shift()}” is taken for a header`);
  const grouped = lines.flatMap((line) => (isKnown(line) ? [] : [line, ...cellsOf(line)])).find((id) => !isKnown(id) && GROUPED_DIGITS.test(unquoted(id)));
  if (grouped) {
    const groups = unquoted(grouped).split(/\D/);
    throw new Error(`“${grouped}” could be one id or several. Write ${groups.join("")}, or ${groups.join(", ")}.`);
  }

  function cleaned(id) {
    const plain = FROM_SPREADSHEET.test(unquoted(id)) ? unquoted(id).split(".")[0] : unquoted(id);
    if (plain !== id) notes.add(`${id} is read as ${plain}`);
    return plain;
  }
  const readCell = (cell) => (isKnown(cell) ? [cell] : (QUOTED.test(cell) ? [cell] : split(cell, /\s+/)).map(cleaned));
  const users = [...new Set(lines.flatMap((line) => (isKnown(line) ? [line] : cellsOf(line).flatMap(readCell))))].filter(Boolean);
  if (!users.length) throw new Error("Enter at least one user id, or choose everyone.");
  return { users, unknown: [...(await unknownAmong(users))], notes: [...notes] };
}
