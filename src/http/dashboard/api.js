// Calls to the public API. The admin key lasts as long as the browser tab.

export const key = {
  get: () => sessionStorage.getItem("recuse-key"),
  set: (value) => (value ? sessionStorage.setItem("recuse-key", value) : sessionStorage.removeItem("recuse-key")),
};

// A tag for template strings: values are escaped, so an id can hold any character.
export const path = (parts, ...values) => String.raw({ raw: parts }, ...values.map(encodeURIComponent));

// Throws an error whose message is the server's `detail`, and whose `status` is that of the answer.
export async function api(route, { method = "GET", body, signal } = {}) {
  const headers = { ...(key.get() && { Authorization: `Bearer ${key.get()}` }), ...(body && { "Content-Type": "application/json" }) };
  const answer = await fetch(`v1/${route}`, { method, headers, signal, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  const content = await (answer.headers.get("Content-Type")?.includes("json") ? answer.json() : answer.text());
  if (answer.ok) return content;
  throw Object.assign(new Error(content.detail ?? `The service answered ${answer.status}.`), { status: answer.status });
}

// Waits for a job to end, and throws its error if it failed.
export async function finished(job) {
  while (!job.finished_at) job = await api(path`jobs/${job.id}?wait=20`);
  if (job.error) throw new Error(job.error.detail);
}
