// What the API sends. /api/openapi.json and docs/web.md describe the fields.

/**
 * @typedef {object} Track
 * @property {number} id
 * @property {string} path
 * @property {number} duration
 * @property {number} [offset] Where it starts, in a file that holds several tracks.
 * @property {string} [title]
 * @property {string} [artist]
 * @property {string} [album]
 * @property {string} [genre]
 * @property {number} [year]
 * @property {string} codec
 * @property {boolean} [lossless]
 * @property {number} bytes
 * @property {boolean} [offline]
 * @property {string} [warning]
 */

/**
 * @typedef {object} Details
 * @property {number} score
 * @property {number} [start]
 * @property {number} [tempo]
 * @property {number} [pitch]
 * @property {number} [transpose]
 * @property {boolean} [guess]
 */

/**
 * @typedef {object} Holding
 * @property {string} [peer] Who holds a match that this library does not. Such a match has no `id`.
 * @property {string} [get] Names it for a download, if a holder allows that.
 * @property {{peer: string}[]} [holders]
 */

/**
 * @typedef {object} Reach
 * @property {number} members
 * @property {number} replied
 * @property {number} bytes
 * @property {number} messages
 * @property {number} seconds
 * @property {{peer: string}[]} [reached]
 * @property {{peer: string, reason: string}[]} [missing]
 */

/**
 * @typedef {object} Member
 * @property {string} id
 * @property {string} name
 * @property {"self" | "neighbour" | "connected" | "offline" | "unknown"} state
 * @property {string} [invited_by]
 * @property {string} [problem]
 */

/**
 * @typedef {object} Conflict
 * @property {string} stays
 * @property {string} stays_id
 * @property {string} removed
 * @property {string} removed_id
 * @property {boolean} open
 * @property {string} summary
 */

/** @typedef {{id: string, expires: number}} OpenTicket */
/** @typedef {{in_force: boolean, needs_second: boolean, reinstated: string[], tickets_cancelled: number}} Removal */
/** @typedef {{members: Member[], tickets: OpenTicket[], conflicts: Conflict[], removed: boolean, shared_key: boolean}} Swarm */

/** @typedef {Track & Details & Holding} Match */
/** @typedef {{matches: Match[], peers?: Reach, done?: boolean}} Answer */
/** @typedef {"find" | "hum" | "similar" | "versions"} Kind */
/** @typedef {{hum_second: number, track_second: number, hummed?: number, written?: number}} ContourPoint */
/** @typedef {{tracks: number, duration: number, offline: number, refused: number, roots: string[]}} Status */
/** @typedef {{label: string, ids: number[], x: number[], y: number[]}} Region */

/**
 * @typedef {object} Run
 * @property {string[]} paths
 * @property {boolean} waiting
 * @property {{files_done: number, files: number, bytes_done: number, bytes: number}} [progress]
 * @property {number} seconds
 * @property {Record<string, number>} files
 * @property {boolean} stopped
 * @property {string} [error]
 */

/**
 * @typedef {object} Indexing
 * @property {number} generation
 * @property {Run} [running]
 * @property {number} queued
 * @property {Run} [finished]
 * @property {boolean} watching
 * @property {Record<string, string>} unwatched
 */

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {(parameters: URLSearchParams) => void} [enter] Also called when only the parameters change.
 * @property {() => void} [leave]
 * @property {(file: File) => void} [drop] Takes a file that would otherwise go to the search.
 */

export {};
