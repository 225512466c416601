// The auditor's report, for everyone or for one user.

import { api, path, query } from "./api.js";
import { Form, heading, input, loaded } from "./controls.js";
import { go, useData } from "./state.js";
import { h } from "./vendor/preact.js";

const fetchReport = (user, signal) => api(`report${query({ format: "html", user })}`, { signal });

function save(page, user) {
  const anchor = document.createElement("a");
  anchor.href = URL.createObjectURL(new Blob([page], { type: "text/html" }));
  anchor.download = user ? `erasure-report-user-${user}.html` : "erasure-report-everyone.html";
  anchor.click();
  URL.revokeObjectURL(anchor.href);
}

// Both buttons go by what is typed, and fetch the report as it is now.
async function work(typed, button) {
  const user = typed.user.trim();
  if (button === "Download") save(await fetchReport(user), user);
  go(path`report/${user}`);
}

export function Report({ name: user }) {
  return [
    heading("Report"),
    h(Form, { work, buttons: ["Show", "Download"] }, input("User id", "user", { defaultValue: user, placeholder: "everyone" })),
    loaded(useData(user, (signal) => fetchReport(user, signal)), (page) => h("iframe", { title: "The report", sandbox: "", srcdoc: page })),
  ];
}
