// What the server is doing, and whether it can be reached.

/** @import { Indexing, Status, Swarm } from "./types.js" */
import { ApiError, get } from "./api.js";

const BUSY_POLL_MS = 400;
const IDLE_POLL_MS = 2500;

export const state = {
  /** @type {"fine" | "lost" | "locked"} */
  connection: "fine",
  /** @type {Indexing | undefined} */
  indexing: undefined,
  /** @type {Status | undefined} */
  status: undefined,
  /** @type {Swarm | undefined} */
  peers: undefined,
};

/** @type {(() => void)[]} */
const listeners = [];
let timer = 0;

export const hasPeers = () => (state.peers?.members.length ?? 0) > 1;

/** @param {() => void} listener Called now, and after each look at the server. */
export function onState(listener) {
  listeners.push(listener);
  listener();
}

/** @param {() => void} listener Called whenever the library has changed. */
export function onLibraryChange(listener) {
  let seen = state.status;
  onState(() => {
    if (seen === state.status) return;
    seen = state.status;
    listener();
  });
}

/** Polls, because an open stream would take one of the six connections that all tabs share. */
export async function refresh() {
  try {
    /** @type {[Indexing, Swarm]} */
    const [indexing, peers] = await Promise.all([get("index"), get("peers")]);
    if (indexing.generation !== state.indexing?.generation || state.connection !== "fine") {
      state.status = await get("status");
    }
    Object.assign(state, { indexing, peers, connection: "fine" });
  } catch (error) {
    state.connection = error instanceof ApiError && error.status === 401 ? "locked" : "lost";
  }
  for (const listener of listeners) listener();
  clearTimeout(timer);
  const isBusy = state.connection === "fine" && state.indexing?.running;
  if (!document.hidden) timer = setTimeout(refresh, isBusy ? BUSY_POLL_MS : IDLE_POLL_MS);
}

document.addEventListener("visibilitychange", () => document.hidden || refresh());
