// Signs in, and shows the view that the address names.

import { api, key } from "./api.js";
import { Button, Form, heading, input } from "./controls.js";
import { Erasure } from "./erasure.js";
import { Events } from "./events.js";
import { Keys } from "./keys.js";
import { Objections } from "./objections.js";
import { Report } from "./report.js";
import { Request } from "./request.js";
import { Rollout, Rollouts } from "./rollouts.js";
import { Settings } from "./settings.js";
import { Caller } from "./state.js";
import { note, problem, quiet } from "./text.js";
import { Users } from "./users.js";
import { useEffect, useRef, useState } from "./vendor/hooks.js";
import { h, render } from "./vendor/preact.js";
import { Comparison, Module, Versions } from "./versions.js";

const TABS = {
  erasure: "Erasure", objections: "Objections", users: "Users", versions: "Versions", rollouts: "Rollouts", events: "Events",
  report: "Report", settings: "Settings", keys: "Keys",
};
// Each view, and the tab that it belongs to.
const VIEWS = new Map(Object.entries({
  erasure: [Erasure], request: [Request, "erasure"], objections: [Objections], users: [Users], versions: [Versions],
  module: [Module, "versions"], comparison: [Comparison, "versions"], events: [Events], report: [Report], keys: [Keys],
  settings: [Settings], rollouts: [Rollouts], rollout: [Rollout, "rollouts"],
}));
const ROLES = ["admin", "officer", "auditor"];

// An address is #VIEW/NAME?FILTERS.
function place() {
  const [route, search] = location.hash.slice(1).split("?");
  const [view, name = ""] = route.split("/");
  const [View, tab = view] = VIEWS.get(view) ?? [Erasure, "erasure"];
  const decoded = new URLSearchParams(`name=${name.replaceAll("+", "%2B")}`).get("name");
  return { View, tab, name: decoded, filters: Object.fromEntries(new URLSearchParams(search)) };
}

async function identify() {
  try {
    const caller = await api("caller");
    if (ROLES.includes(caller.role)) return { caller };
    return { refusal: `This key has the role ${caller.role}. The dashboard needs the admin key, or an officer's or an auditor's.` };
  } catch (error) {
    return error.status === 401 ? { refusal: key.get() ? error.message : "" } : { failure: error.message };
  }
}

function SignIn({ refusal, signIn }) {
  return [
    heading("Sign in", "Use your own key, or the server's RECUSE_ADMIN_KEY. This tab keeps it until you sign out or close it."),
    refusal && problem(refusal),
    h(Form, { buttons: ["Sign in"], work: (typed) => signIn(typed.key.trim()) },
      input("Key", "key", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*", autocomplete: "off" })),
  ];
}

function App() {
  const [{ View, tab, name, filters }, setPlace] = useState(place);
  const [{ caller, refusal, failure }, setSession] = useState({});
  const main = useRef();
  const check = async () => setSession(await identify());

  function signIn(secret) {
    key.set(secret);
    return check();
  }
  function signOut() {
    key.set(null);
    setSession({ refusal: "" });
  }

  useEffect(() => {
    addEventListener("identify", check);
    addEventListener("hashchange", () => {
      setPlace(place());
      main.current.focus({ preventScroll: true });
    });
    check();
  }, []);
  useEffect(() => void (document.title = `${TABS[tab]} – recuse`), [tab]);

  const tabs = Object.entries(TABS).filter(([target]) => target !== "keys" || caller?.role === "admin");
  return [
    h("header", null,
      h("strong", null, "recuse"),
      h("nav", { "aria-label": "Views" },
        tabs.map(([target, text]) => h("a", { href: `#${target}`, "aria-current": target === tab ? "page" : null }, text)),
        h("a", { href: "docs" }, "API")),
      caller && key.get() && [h("small", null, `${caller.actor} (${caller.role})`), h("button", { onClick: signOut }, "Sign out")]),
    h("main", { tabIndex: -1, ref: main },
      caller?.is_demo && note("This is a demo on generated data. All that you do here is gone when it stops; recuse demo --database-url demo.db keeps it."),
      caller ? h(Caller.Provider, { value: caller }, h(View, { key: name, name, filters }))
      : refusal != null ? h(SignIn, { refusal, signIn })
      : failure ? [problem(failure), h(Button, { work: check }, "Try again")]
      : quiet("Loading…")),
  ];
}

render(h(App), document.querySelector("#app"));
