// Calls the API.

import { queryString } from "./dom.js";

/**
 * @typedef {object} Call
 * @property {Record<string, string | number | boolean | undefined>} [query]
 * @property {Blob | FormData | object} [body] A plain object is sent as JSON.
 * @property {AbortSignal} [signal]
 */

/**
 * What to do about an error, by its code, in the page's terms.
 * @type {Record<string, string>}
 */
const REMEDIES = {
  damaged: "run `overhear check --repair` on the server",
  no_swarm: "invite someone, or join, under Peers",
  already_joined: "leave it first",
  removed: "leave the swarm, and ask for a new ticket",
  shared_key: "give one of the two a new key first",
  bad_ticket: "paste all of the text that you were sent",
  too_many_tickets: "cancel some",
  ticket_refused: "ask for a new one",
  inviter_offline: "overhear must be running there, and on another network you both need a relay",
  needs_relay: "start overhear with that relay",
};

export class ApiError extends Error {
  /**
   * @param {string} message
   * @param {number} status 0 if the server was not reached.
   * @param {string} [code]
   */
  constructor(message, status, code = "") {
    super(code in REMEDIES ? `${message}: ${REMEDIES[code]}` : message);
    this.status = status;
  }
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Call} [call]
 */
export async function request(method, path, { query = {}, body, signal } = {}) {
  const isJson = body && !(body instanceof Blob || body instanceof FormData);
  const response = await fetch(`/api/${path}${queryString(query)}`, {
    method,
    signal,
    body: isJson ? JSON.stringify(body) : body,
    headers: isJson ? { "content-type": "application/json" } : {},
  }).catch(() => unreachable(signal));
  if (response.ok) return response;
  // A proxy's own errors are not JSON.
  const failure = await response.json().catch(() => ({ error: `the server answered ${response.status}` }));
  throw new ApiError(failure.error, response.status, failure.code);
}

/** @type {<Answer>(path: string, call?: Call) => Promise<Answer>} */
export const get = async (path, call) => (await request("GET", path, call)).json();

/** @type {<Answer>(path: string, call?: Call) => Promise<Answer>} */
export const post = async (path, call) => (await request("POST", path, call)).json();

/**
 * Gives each line of JSON as it arrives.
 * @param {string} method
 * @param {string} path
 * @param {Call} call
 * @returns {AsyncGenerator<unknown>}
 */
export async function* lines(method, path, call) {
  const { body, status } = await request(method, path, call);
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", isOver = !reader; !isOver; ) {
    const piece = await reader?.read().catch(() => unreachable(call.signal));
    isOver = !piece || piece.done;
    const texts = (rest + (piece?.value ?? "\n")).split("\n");
    rest = texts.pop() ?? "";
    for (const line of texts.filter(Boolean).map((text) => JSON.parse(text))) {
      if (line.error) throw new ApiError(line.error, status, line.code);
      yield line;
    }
  }
}

/**
 * @param {AbortSignal | undefined} signal
 * @returns {never}
 */
function unreachable(signal) {
  signal?.throwIfAborted();
  throw new ApiError("cannot reach overhear: check that it still runs, and try again", 0);
}

/** Gives a function whose signal is aborted by the next call, so that no stale answer is shown. */
export function latest() {
  let controller = new AbortController();
  return () => {
    controller.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
