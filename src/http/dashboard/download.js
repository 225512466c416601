// Files that the browser saves.

export function download(name, type, content) {
  const anchor = document.createElement("a");
  anchor.href = URL.createObjectURL(new Blob([content], { type }));
  anchor.download = name;
  anchor.click();
  URL.revokeObjectURL(anchor.href);
}

// A spreadsheet would run a cell that begins like a formula, unless it has the mark for text.
const cell = (text) => `"${text.replace(/^(?=[=+\-@\t\r])/, "'").replaceAll('"', '""')}"`;

// The byte order mark makes a spreadsheet read it as UTF-8.
export const downloadCsv = (name, rows) => download(name, "text/csv", `\ufeff${rows.map((row) => `${row.map(cell).join(",")}\r\n`).join("")}`);
