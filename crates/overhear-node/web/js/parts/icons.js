// Line drawings on a grid of 24.

import { svg } from "../dom.js";

/** @type {(x: number, y: number, radius: number) => string} */
const circle = (x, y, radius) =>
  `M${x - radius} ${y}a${radius} ${radius} 0 1 0 ${2 * radius} 0a${radius} ${radius} 0 1 0 ${-2 * radius} 0`;

const PATHS = {
  alert: `${circle(12, 12, 9)}M12 7.5v5.5M12 16.5v0`,
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  compare: "M4 8h15M15.5 4.5L19 8l-3.5 3.5M20 16H5M8.5 12.5L5 16l3.5 3.5",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  find: "M4 10v4M8 6v12M12 9v6M16 4v16M20 10v4",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  folder: "M3 6h6l2 2.5h10V19H3z",
  hum: "M3 15c2.5 0 2.5-8 5.5-8s2.5 11 6 11S18 10 21 10",
  library: `${circle(6.5, 17.5, 2.5)}${circle(17.5, 15.5, 2.5)}M9 17.5V6l11-2v11.5`,
  lock: "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
  map: `${circle(7, 7.5, 3)}${circle(17.5, 9, 2)}${circle(11, 17, 2.5)}M19 17.5v0M4 15v0M13.5 4v0`,
  microphone: "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21",
  minus: "M5 12h14",
  next: "M6 6l9 6-9 6zM18 6v12",
  pause: "M7 5.5h2.5v13H7zM14.5 5.5H17v13h-2.5z",
  peers: `${circle(9, 8, 3.5)}M2.5 20a6.5 6.5 0 0 1 13 0M16 4.7a3.5 3.5 0 0 1 0 6.6M18.5 14.5a6.5 6.5 0 0 1 3 5.5`,
  play: "M8 5.5l11 6.5-11 6.5z",
  playlist: "M4 6h16M4 12h9M4 18h7M16 13.5l5 3.5-5 3.5z",
  plus: "M5 12h14M12 5v14",
  refresh: "M19.5 9A8 8 0 1 0 20 13M20 4v5h-5",
  search: `${circle(10.5, 10.5, 6.5)}M15.5 15.5L20 20`,
  similar: `${circle(9, 12, 6)}${circle(15, 12, 6)}`,
  stop: "M7 7h10v10H7z",
  theme: `${circle(12, 12, 8)}M12 4v16M12 9l4.5-3.5M12 14l7.5-5M12 19l7.8-5.5`,
  tools: "M4 7h9M17 7h3M4 17h3M11 17h9M15 4.5v5M9 14.5v5",
  tracklist: "M9 6h11M9 12h11M9 18h11M4.5 6v0M4.5 12v0M4.5 18v0",
  up: "M12 19V5M6 11l6-6 6 6",
  upload: "M12 16V5M7.5 9L12 4.5 16.5 9M5 20h14",
  versions: "M12 4l9 5-9 5-9-5zM3 14.5l9 5 9-5",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const attributes = { class: `icon icon-${name}`, viewBox: "0 0 24 24", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: PATHS[name] }));
}
