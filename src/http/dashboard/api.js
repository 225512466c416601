// Calls to the public API. The key lasts as long as the browser tab.

import { inPageWords } from "./wording.js";

export const key = {
  get: () => sessionStorage.getItem("recuse-key"),
  set: (value) => (value ? sessionStorage.setItem("recuse-key", value) : sessionStorage.removeItem("recuse-key")),
};

// A tag for template strings: values are escaped, so an id can hold any character.
export const path = (parts, ...values) => String.raw({ raw: parts }, ...values.map(encodeURIComponent));

// The part of an address from `?` on, without the values that are empty.
export function query(values) {
  const text = new URLSearchParams(Object.entries(values).filter(([, value]) => value)).toString();
  return text && `?${text}`;
}

// `body` is sent as JSON, and `table` as it is. An error has the server's `detail`, in the page's words, as its message, and the answer's `status`.
export async function api(route, { method = "GET", body, table, headers, signal } = {}) {
  const sent = {
    ...headers,
    ...(key.get() && { Authorization: `Bearer ${key.get()}` }),
    ...((body || table) && { "Content-Type": table ? "text/csv" : "application/json" }),
  };
  const answer = await fetch(`v1/${route}`, { method, headers: sent, signal, body: table ?? JSON.stringify(body) }).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  const content = await (answer.headers.get("Content-Type")?.includes("json") ? answer.json() : answer.text());
  if (answer.ok) return content;
  if (answer.status === 401 && route !== "caller") dispatchEvent(new Event("identify"));
  throw Object.assign(new Error(inPageWords(content.detail ?? `The service answered ${answer.status}.`)), { status: answer.status });
}
