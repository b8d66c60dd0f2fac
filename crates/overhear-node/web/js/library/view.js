// The library: its tracks, its folders, and the files that it refused.

/** @import { Track, View } from "../types.js" */
import { get, request } from "../api.js";
import { fill, h, link } from "../dom.js";
import { clock, codecName, count, dotted, fileName, folderName, roughly } from "../format.js";
import { button, choice, confirmFirst, notice, viewHeader } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { moreLike, names, playButton, row } from "../parts/track.js";
import { onLibraryChange, refresh, state } from "../state.js";
import { addFolderButton, emptyLibrary } from "./add-folder.js";
import { longList } from "./long-list.js";
import { indexingCard } from "./progress.js";

/** @returns {View} */
export function libraryView() {
  const [totals, refused, body] = [h("span"), h("span", "pill"), h("div", "grow")];
  const search = h("input", {
    type: "search",
    maxLength: 60,
    ariaLabel: "Filter the tracks",
    placeholder: "Title, artist, album or path",
  });
  const filter = h("label", "filter", icon("search"), search);
  const panes = { tracks: tracksPane(search), folders: foldersPane(), refused: refusedPane() };
  /** @type {keyof typeof panes} */
  let shown = "tracks";
  const tabs = choice(
    "Show",
    [
      ["tracks", "Tracks"],
      ["folders", "Folders"],
      ["refused", "Refused", refused],
    ],
    (show) => location.replace(link("library", { show })),
  );

  function update() {
    const { tracks = 0, duration = 0, offline = 0, refused: failed = 0 } = state.status ?? {};
    totals.textContent = dotted(
      count(tracks, "track"),
      duration > 0 && roughly(duration),
      offline > 0 && `${offline} offline`,
    );
    fill(refused, failed.toLocaleString("en")).hidden = !failed;
    filter.hidden = shown !== "tracks" || !tracks;
    const pane = !tracks && shown === "tracks" ? emptyLibrary() : panes[shown].element;
    if (body.firstChild !== pane) fill(body, pane);
    panes[shown].update();
  }
  const rescan = button({ text: "Scan again", icon: "refresh" }, () => index([]));
  const header = viewHeader("Library", totals, rescan, addFolderButton());
  const element = h(
    "div",
    "view full stack",
    header,
    indexingCard(),
    h("div", "spread", tabs.element, filter),
    body,
  );
  onLibraryChange(() => element.isConnected && update());
  return {
    element,
    enter(parameters) {
      const show = parameters.get("show");
      shown = show === "folders" || show === "refused" ? show : "tracks";
      tabs.set(shown);
      update();
    },
  };
}

/** @param {string[]} paths */
const index = (paths) => request("POST", "index", { body: { paths } }).then(refresh);

/** @param {HTMLInputElement} search */
function tracksPane(search) {
  const none = notice("search", "No track has those words", "Try fewer words, or search by sound.");
  const found = h("p", { className: "unseen", role: "status" });
  const list = longList("Tracks", trackRow, (total) => {
    none.hidden = total > 0;
    found.textContent = search.value && count(total, "track");
  });
  function update() {
    const text = search.value;
    list.show(async (skip, limit) => {
      const { total, tracks } = await get("tracks", { query: { text, skip, limit } });
      return { total, items: tracks };
    });
  }
  search.oninput = () => {
    list.element.scrollTop = 0;
    update();
  };
  none.hidden = true;
  return { element: h("div", "card pane", found, none, list.element), update };
}

/**
 * @param {Track} track
 * @param {() => Track[]} following
 */
function trackRow(track, following) {
  return row(
    playButton(track, 0, following),
    names(track, track.artist ?? folderName(track)),
    h("span", "muted album wide", dotted(track.album, track.year)),
    h("span", "muted codec wide", codecName(track)),
    h("span", "muted number", clock(track.duration)),
    moreLike(track) ?? h("span", "button round spacer"),
  );
}

function foldersPane() {
  const element = h("div", "card pane");
  /** @param {string} path */
  const forget = (path) =>
    confirmFirst(
      `Forget ${fileName(path)}?`,
      "Its tracks leave the library. The files are not touched.",
      "Forget",
      () => request("POST", "remove", { body: { paths: [path] } }).then(refresh),
    );
  /** @param {string} path */
  const folderRow = (path) =>
    h(
      "li",
      "row",
      h("span", "badge", icon("folder")),
      h("div", "names", h("strong", {}, fileName(path)), h("span", "muted", dotted(path, upkeep(path)))),
      button({ icon: "refresh", label: `Scan ${fileName(path)} again`, look: "quiet round" }, () =>
        index([path]),
      ),
      button({ icon: "close", label: `Forget ${fileName(path)}`, look: "quiet round" }, () => forget(path)),
    );
  function update() {
    const roots = state.status?.roots ?? [];
    fill(element, roots.length ? h("ul", "scrolls", ...roots.map(folderRow)) : emptyLibrary());
  }
  return { element, update };
}

/** @param {string} path */
function upkeep(path) {
  if (state.status?.gone.includes(path)) return "gone: is its drive connected?";
  if (!state.indexing?.watching) return "changes wait for the next scan";
  const cause = state.indexing.unwatched[path];
  return cause ? `looked through every ten minutes (${cause})` : "kept up to date";
}

function refusedPane() {
  const none = notice(
    "check",
    "Nothing was refused",
    "A file that cannot be indexed is listed here, with the reason.",
  );
  /** @param {import("../../../tests/api.js").Refusal} refusal */
  const refusalRow = ({ path, reason }) =>
    h(
      "li",
      { className: "row", title: `${path} ${reason}` },
      h("span", "badge", icon("alert")),
      h("div", "names", h("strong", {}, fileName(path)), h("span", "muted", `It ${reason}`)),
      h("span", "muted album wide", path),
    );
  const list = longList("Refused files", refusalRow, (total) => {
    none.hidden = total > 0;
  });
  const update = () =>
    list.show(async (skip, limit) => {
      const { total, refusals } = await get("refusals", { query: { skip, limit } });
      return { total, items: refusals };
    });
  none.hidden = true;
  return { element: h("div", "card pane", none, list.element), update };
}
