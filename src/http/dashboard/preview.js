// A user's list as it is, beside the one that a module would give.

import { api, path } from "./api.js";
import { Form, input, useReview } from "./controls.js";
import { quiet, section, table } from "./text.js";
import { h } from "./vendor/preact.js";

function sideBySide([now, previewed], attribute) {
  if (now.source !== "model") return quiet("This user gets the popular list, which no module changes.");
  if (now.erased.some((one) => one.attribute === attribute)) return quiet(`A request already erases ${attribute} for this user.`);
  const cell = (own, other) => (_, place) => {
    const item = own.items[place];
    const isShared = other.items.some((one) => one.item_id === item?.item_id);
    return item && h(isShared ? "span" : "strong", null, item.title ?? item.item_id);
  };
  const columns = { Rank: (_, place) => place + 1, "Without the module": cell(now, previewed), "With it": cell(previewed, now) };
  return [table(columns, now.items, "There is nothing to recommend.", false), quiet("An item in bold is in only one of the two lists.")];
}

export function Preview({ attribute }) {
  const { review: lists, forget, fetchReview } = useReview();
  async function listsOf(id) {
    if (!(await api(path`users/${id}`)).known) throw new Error(`There is no such user: ${id}.`);
    const route = path`users/${id}/recommendations`;
    return Promise.all([api(route), api(route + path`?preview=${attribute}`)]);
  }
  function work(typed) {
    forget();
    return fetchReview(() => listsOf(typed.user.trim()));
  }
  return section("Preview",
    h(Form, { work, onInput: forget, buttons: ["Compare the lists"] }, input("User id", "user", { required: true })),
    lists && sideBySide(lists, attribute));
}
