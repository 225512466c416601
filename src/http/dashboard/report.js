// The auditor's report, for everyone or for one user.

import { api, path } from "./api.js";
import { el, field, form } from "./dom.js";

export async function report(user, signal) {
  const page = await api(user ? path`report?format=html&user=${user}` : "report?format=html");
  const file = URL.createObjectURL(new Blob([page], { type: "text/html" }));
  signal.addEventListener("abort", () => URL.revokeObjectURL(file));
  const input = el("input", { name: "user", value: user, placeholder: "everyone" });
  return [
    el("h1", null, "Report"),
    form("Show", async (values) => (location.hash = path`report/${values.user}`), field("User id", input),
      el("a", { href: file, download: "erasure-report.html" }, "Download")),
    el("iframe", { title: "The report", sandbox: "", srcdoc: page }),
  ];
}
