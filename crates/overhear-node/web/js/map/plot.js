// Draws the tracks as dots, and finds the one under a pointer.

/** @import { Region } from "../types.js" */
import { blank } from "../dom.js";

/** They can be told apart on both themes. */
const COLOURS = [
  "#f0642d",
  "#3b8eea",
  "#2fae77",
  "#b06ce8",
  "#e0a815",
  "#e8539b",
  "#19b3c2",
  "#8aab25",
  "#7077f0",
  "#b5794a",
  "#d63c4a",
  "#7f909e",
];
/** With more dots than this in sight, they are so small that they are written as pixels, which is quicker. */
const MAX_ROUND_DOTS = 4000;

/** @typedef {{scale: number, shiftX: number, shiftY: number, zoom: number}} Projection */
/** @typedef {{id: number, x: number, y: number}} Dot */

/** @param {number} cluster */
export const colourOf = (cluster) => COLOURS[cluster % COLOURS.length];

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Region[]} regions
 * @param {Projection} projection
 * @param {number | undefined} chosen The cluster that stands out.
 */
export function plot(canvas, regions, { scale, shiftX, shiftY, zoom }, chosen) {
  const { context, width, height } = blank(canvas);
  if (!width || !height) return;
  const inSight = regions.reduce((sum, { ids }) => sum + ids.length, 0) / zoom ** 2;
  const radius = Math.min(8, Math.max(0.7, 0.13 * Math.sqrt((width * height) / inSight)));
  const pen = inSight > MAX_ROUND_DOTS ? pixelPen(context, radius) : roundPen(context, radius);
  regions.forEach(({ x: across, y: down }, cluster) => {
    const dot = pen.dip(colourOf(cluster) + ((chosen ?? cluster) === cluster ? "d8" : "20"));
    for (let at = 0; at < across.length; at++) {
      const x = across[at] * scale + shiftX;
      const y = down[at] * scale + shiftY;
      if (x > -radius && y > -radius && x < width + radius && y < height + radius) dot(x, y);
    }
  });
  pen.finish?.();
}

/** @typedef {{dip: (rgba: string) => (x: number, y: number) => void, finish?: () => void}} Pen */

/** @type {(context: CanvasRenderingContext2D, radius: number) => Pen} */
const roundPen = (context, radius) => ({
  dip(rgba) {
    context.fillStyle = rgba;
    return (x, y) => {
      context.beginPath();
      context.arc(x, y, radius, 0, 2 * Math.PI);
      context.fill();
    };
  },
});

/** @type {(context: CanvasRenderingContext2D, radius: number) => Pen} */
function pixelPen(context, radius) {
  const { width, height } = context.canvas;
  const image = new ImageData(width, height);
  const pixels = new DataView(image.data.buffer);
  const [ratio, side] = [devicePixelRatio, Math.round(2 * radius * devicePixelRatio)];
  return {
    dip(rgba) {
      const colour = Number.parseInt(rgba.slice(1), 16);
      return (x, y) => {
        const left = Math.floor((x - radius) * ratio);
        const top = Math.floor((y - radius) * ratio);
        for (let row = Math.max(0, top); row < Math.min(height, top + side); row++) {
          for (let column = Math.max(0, left); column < Math.min(width, left + side); column++) {
            pixels.setUint32(4 * (row * width + column), colour);
          }
        }
      };
    },
    finish: () => context.putImageData(image, 0, 0),
  };
}

/**
 * @param {Region[]} regions
 * @param {Projection} projection
 * @param {number} x
 * @param {number} y
 * @param {number} reach Pixels.
 * @returns {Dot | undefined}
 */
export function nearestDot(regions, { scale, shiftX, shiftY }, x, y, reach) {
  let [nearest, least] = [/** @type {Dot | undefined} */ (undefined), reach ** 2];
  for (const { ids, x: across, y: down } of regions) {
    for (let at = 0; at < ids.length; at++) {
      const square = (across[at] * scale + shiftX - x) ** 2 + (down[at] * scale + shiftY - y) ** 2;
      if (square < least) [nearest, least] = [{ id: ids[at], x: across[at], y: down[at] }, square];
    }
  }
  return nearest;
}

/**
 * @param {Region[]} regions
 * @param {number | undefined} id
 * @returns {Dot | undefined}
 */
export function dotOf(regions, id = -1) {
  const region = regions.find(({ ids }) => ids.includes(id));
  const at = region?.ids.indexOf(id) ?? 0;
  return region && { id, x: region.x[at], y: region.y[at] };
}
