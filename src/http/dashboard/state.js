// What the views share: who is signed in, and data that is fetched again when something has changed.
//
// A view is drawn from its data, and Preact changes only what differs. So fresh data never touches what is being typed.

import { useContext, useEffect, useRef, useState } from "./vendor/hooks.js";
import { createContext } from "./vendor/preact.js";

const POLL_MS = 500;

export const Caller = createContext();

export function useRole() {
  const { role, may_disclose: isGranted } = useContext(Caller);
  const isAdmin = role === "admin";
  return { isAdmin, mayObject: isAdmin || role === "officer", mayDisclose: isAdmin || isGranted };
}

export const refresh = () => dispatchEvent(new Event("refresh"));

export const identifyAgain = () => dispatchEvent(new Event("identify"));

// Asking for the view that is shown fetches it again.
export function go(target) {
  if (location.hash === `#${target}`) refresh();
  else location.hash = target;
}

// Runs `load` when `name` changes, at each refresh, and again and again while `isBusy` says so of what it gave.
export function useData(name, load, isBusy = () => false) {
  const [state, setState] = useState({ name });
  const newest = useRef();
  newest.current = { load, isBusy };

  useEffect(() => {
    let attempt;
    let timer;
    let wasBusy = false;
    function stop() {
      attempt?.abort();
      clearTimeout(timer);
    }
    async function fetchAgain() {
      stop();
      const { signal } = (attempt = new AbortController());
      const outcome = await newest.current.load(signal).then((data) => ({ data }), (error) => ({ error }));
      if (signal.aborted) return;
      setState((old) => ({ name, data: old.name === name ? old.data : undefined, ...outcome }));

      const hasEnded = wasBusy && !outcome.error && !newest.current.isBusy(outcome.data);
      if (!outcome.error) wasBusy = newest.current.isBusy(outcome.data);
      if (wasBusy) timer = setTimeout(fetchAgain, POLL_MS);
      if (hasEnded) refresh();
    }

    addEventListener("refresh", fetchAgain);
    fetchAgain();
    return () => {
      removeEventListener("refresh", fetchAgain);
      stop();
    };
  }, [name]);

  return state.name === name ? state : {};
}
