// A list of any length, of which only the rows in sight exist.

import { h, styled } from "../dom.js";
import { attempt } from "../parts/controls.js";

const ROW_PIXELS = 56;
const PAGE_ROWS = 100;
const SPARE_ROWS = 6;
const KEPT_PAGES = 30;
/** Browsers cut off taller elements. Past this, a pixel of scrolling stands for more than one. */
const MAX_PIXELS = 8_000_000;

/**
 * @template Item
 * @param {string} label
 * @param {(item: Item, following: () => Item[]) => HTMLElement} makeRow
 * @param {(total: number) => void} onTotal
 */
export function longList(label, makeRow, onTotal) {
  const list = h("ul", { ariaLabel: label });
  const element = styled(h("div", "long-list", list), { row: `${ROW_PIXELS}px` });
  /** @type {((skip: number, limit: number) => Promise<{total: number, items: Item[]}>) | undefined} */
  let source;
  /** @type {Map<number, Item[]>} */
  let pages = new Map();
  /** @type {Map<number, {item: Item | undefined, row: HTMLElement}>} */
  const rows = new Map();
  let [total, isLoading, isStale] = [0, false, true];

  /**
   * One page at a time, so that dragging the scroll bar leaves no backlog.
   * @param {number} page
   */
  async function load(page) {
    const asked = source;
    if (isLoading || !asked) return;
    isLoading = true;
    const answer = await asked(page * PAGE_ROWS, PAGE_ROWS).finally(() => {
      isLoading = false;
    });
    if (asked === source) {
      if (isStale || pages.size > KEPT_PAGES) pages = new Map();
      pages.set(page, answer.items);
      [total, isStale] = [answer.total, false];
      styled(list, { height: `${Math.min(total * ROW_PIXELS, MAX_PIXELS)}px` });
      onTotal(total);
    }
    draw();
  }

  function draw() {
    const { scrollTop, scrollHeight, clientHeight } = element;
    const top =
      scrollTop * Math.max(1, (total * ROW_PIXELS - clientHeight) / Math.max(1, scrollHeight - clientHeight));
    const first = Math.max(0, Math.floor(top / ROW_PIXELS) - SPARE_ROWS);
    const end = Math.min(total, Math.ceil((top + clientHeight) / ROW_PIXELS) + SPARE_ROWS);
    const pageOf = (/** @type {number} */ index) => Math.floor(Math.max(0, index) / PAGE_ROWS);
    const missing = [pageOf(first), pageOf(end - 1)].find((page) => isStale || !pages.has(page));
    if (missing !== undefined) attempt(() => load(missing));

    for (const [index, { row }] of rows) {
      if (index >= first && index < end) continue;
      row.remove();
      rows.delete(index);
    }
    for (let index = first; index < end; index++) {
      const page = pages.get(pageOf(index)) ?? [];
      const row = rowFor(index, page[index % PAGE_ROWS], () => page.slice((index % PAGE_ROWS) + 1));
      Object.assign(row, { ariaSetSize: `${total}`, ariaPosInSet: `${index + 1}` });
      styled(row, { top: `${index * ROW_PIXELS - top + scrollTop}px` });
    }
  }

  /**
   * A row whose item is unchanged stays, and so keeps the focus. Rows stand in order, for Tab.
   * @param {number} index
   * @param {Item | undefined} item
   * @param {() => Item[]} following
   */
  function rowFor(index, item, following) {
    const old = rows.get(index);
    if (old && (old.item === item || JSON.stringify(old.item) === JSON.stringify(item))) return old.row;
    const row = item ? makeRow(item, following) : h("li", "row pending");
    const before = rows.get(index - 1)?.row;
    old?.row.remove();
    if (before) before.after(row);
    else list.prepend(row);
    rows.set(index, { item, row });
    return row;
  }

  element.addEventListener("scroll", draw, { passive: true });
  new ResizeObserver(draw).observe(element);
  list.onkeydown = (event) => {
    const row = /** @type {Element} */ (event.target).closest("li");
    const other = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
    if (!other) return;
    event.preventDefault();
    other.querySelector("button")?.focus();
  };

  return {
    element,
    /**
     * The old rows stay in sight until the new ones have come.
     * @param {NonNullable<typeof source>} newSource
     */
    show(newSource) {
      [source, isStale] = [newSource, true];
      draw();
    },
  };
}
