// What the API sends. `npm run check` writes these types from its schema, and checks the page against them.

/** @typedef {import("../../tests/api.js").Track} Track */
/** @typedef {import("../../tests/api.js").HeldMatch} Match */
/** @typedef {import("../../tests/api.js").Reach} Reach */
/** @typedef {import("../../tests/api.js").Member} Member */
/** @typedef {import("../../tests/api.js").Conflict} Conflict */
/** @typedef {import("../../tests/api.js").OpenTicket} OpenTicket */
/** @typedef {import("../../tests/api.js").Removal} Removal */
/** @typedef {import("../../tests/api.js").SwarmStatus} Swarm */
/** @typedef {import("../../tests/api.js").OverlayPoint} ContourPoint */
/** @typedef {import("../../tests/api.js").LibraryStatus} Status */
/** @typedef {import("../../tests/api.js").Region} Region */
/** @typedef {import("../../tests/api.js").Run} Run */
/** @typedef {import("../../tests/api.js").Indexing} Indexing */
/** @typedef {import("../../tests/api.js").SearchAnswer & {done?: boolean}} Answer */
/** @typedef {Exclude<import("../../tests/api.js").Kind, "phrase">} Kind */

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {(parameters: URLSearchParams) => void} [enter] Also called when only the parameters change.
 * @property {() => void} [leave]
 * @property {(file: File) => void} [drop] Takes a file that would otherwise go to the search.
 */

export {};
