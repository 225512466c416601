// The auditor's report, for everyone or for one user.

import { api, path, query } from "./api.js";
import { Form, heading, input, loaded } from "./controls.js";
import { download } from "./download.js";
import { go, useData } from "./state.js";
import { h } from "./vendor/preact.js";

const fetchReport = (user, signal) => api(`report${query({ format: "html", user })}`, { signal });

// Both buttons go by what is typed, and fetch the report as it is now.
async function work(typed, button) {
  const user = typed.user.trim();
  if (button === "Download") download(`erasure-report-${user ? `user-${user}` : "everyone"}.html`, "text/html", await fetchReport(user));
  go(path`report/${user}`);
}

export function Report({ name: user }) {
  return [
    heading("Report"),
    h(Form, { work, buttons: ["Show", "Download"] }, input("User id", "user", { defaultValue: user, placeholder: "everyone" })),
    loaded(useData(user, (signal) => fetchReport(user, signal)), (page) => h("iframe", { title: "The report", sandbox: "", srcdoc: page })),
  ];
}
