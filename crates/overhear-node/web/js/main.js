// The frame around the views, and which of them is shown.

/** @import { View } from "./types.js" */
/** @import { IconName } from "./parts/icons.js" */
import { fill, h, link } from "./dom.js";
import { libraryView } from "./library/view.js";
import { mapView } from "./map/view.js";
import { connectionNotice } from "./parts/connection.js";
import { button, toast, toasts } from "./parts/controls.js";
import { icon } from "./parts/icons.js";
import { playerBar } from "./parts/player-bar.js";
import { peersView } from "./peers/view.js";
import { player, toggle, updateFollowers } from "./player.js";
import { searchView } from "./search/view.js";
import { onState, refresh, state } from "./state.js";
import { toolsView } from "./tools/view.js";

/** @type {[name: string, label: string, icon: IconName, make: () => View][]} */
const VIEWS = [
  ["search", "Search", "search", searchView],
  ["library", "Library", "library", libraryView],
  ["map", "Map", "map", mapView],
  ["tools", "Tools", "tools", toolsView],
  ["peers", "Peers", "peers", peersView],
];

const main = h("main", { tabIndex: -1 });
const entries = VIEWS.map(([name, label, picture, make]) => ({
  name,
  label,
  make,
  anchor: h("a", { href: link(name) }, icon(picture), h("span", {}, label)),
  /** @type {View | undefined} */
  view: undefined,
}));
/** @type {View | undefined} */
let shown;

function route() {
  const [name, parameters] = location.hash.slice(2).split("?");
  const entry = entries.find((entry) => entry.name === name) ?? entries[0];
  entry.view ??= entry.make();
  if (shown !== entry.view) {
    shown?.leave?.();
    fill(main, entry.view.element).scrollTo(0, 0);
    if (shown) main.focus();
    shown = entry.view;
  }
  // Coming back to a view finds it as it was left.
  if (entry.name === name) entry.anchor.href = location.hash;
  for (const { anchor } of entries) anchor.ariaCurrent = anchor === entry.anchor ? "page" : null;
  document.title = `${entry.label} · overhear`;
  shown.enter?.(new URLSearchParams(parameters));
  updateFollowers();
}

function themeButton() {
  const root = document.documentElement;
  const system = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = localStorage.getItem("theme") ?? "";
  return button({ icon: "theme", label: "Switch between light and dark", look: "quiet round" }, () => {
    const theme = (root.dataset.theme || system()) === "dark" ? "light" : "dark";
    // Choosing the system's own theme goes back to following it.
    root.dataset.theme = theme === system() ? "" : theme;
    localStorage.setItem("theme", root.dataset.theme);
  });
}

/** @param {File | undefined} file */
function take(file) {
  if (!file) return;
  if (!shown?.drop) {
    location.hash = entries[0].anchor.hash;
    route();
  }
  shown?.drop?.(file);
}

addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  document.body.classList.remove("dropping");
  if (!event.dataTransfer.items[0].webkitGetAsEntry()?.isDirectory) take(event.dataTransfer.files[0]);
  else toast("A browser does not tell where a folder is. Choose it under Library, Add a folder.");
});
addEventListener("paste", (event) => take(event.clipboardData?.files[0]));
addEventListener("keydown", (event) => {
  const isTaken = /** @type {Element} */ (event.target).closest("input, textarea, select, button, summary");
  if (event.key !== " " || isTaken || !player.track) return;
  event.preventDefault();
  toggle();
});

await refresh();
const brand = h("div", "brand", h("img", { src: "/logo.svg", alt: "" }), "overhear");
const views = h("nav", { ariaLabel: "Views" }, ...entries.map((entry) => entry.anchor));
// The player comes before the view, so that Tab reaches it without going through a whole library.
fill(
  document.body,
  h("header", {}, brand, themeButton()),
  views,
  connectionNotice(),
  playerBar(),
  main,
  toasts,
);
addEventListener("hashchange", route);
onState(() => {
  entries[1].anchor.classList.toggle("busy", Boolean(state.indexing?.running));
  main.hidden = state.connection === "locked";
  if (!shown && state.status) route();
});
