// Which part of the map is in sight, and the gestures and keys that change that.

/** The side of the square that the API places tracks in. */
const SIDE = 65535;
const MAX_ZOOM = 500;
const KEY_PIXELS = 40;
/** A press that moves less than this is a click. */
const CLICK_PIXELS = 5;

/**
 * @param {HTMLElement} surface
 * @param {{move: () => void, point: (x: number, y: number) => void, pick: (x: number, y: number) => void}} on
 */
export function camera(surface, on) {
  let [centreX, centreY, zoom] = [SIDE / 2, SIDE / 2, 1];
  let [spanX, spanY] = [SIDE, SIDE];
  /** @type {Map<number, [number, number]>} */
  const pointers = new Map();
  let travelled = 0;

  /** A place on the map is at `place * scale + shift` on the screen. */
  function projection() {
    const { clientWidth: width, clientHeight: height } = surface;
    const scale = 0.86 * zoom * Math.min(width / spanX, height / spanY);
    return { scale, shiftX: width / 2 - centreX * scale, shiftY: height / 2 - centreY * scale, zoom };
  }

  /**
   * @param {number} right
   * @param {number} down
   */
  function pan(right, down) {
    const { scale } = projection();
    centreX = Math.min(SIDE, Math.max(0, centreX - right / scale));
    centreY = Math.min(SIDE, Math.max(0, centreY - down / scale));
    on.move();
  }

  /** What is at `x` and `y` stays there. */
  function zoomBy(/** @type {number} */ factor, x = surface.clientWidth / 2, y = surface.clientHeight / 2) {
    const before = zoom;
    zoom = Math.min(MAX_ZOOM, Math.max(0.7, zoom * factor));
    const growth = zoom / before - 1;
    pan((surface.clientWidth / 2 - x) * growth, (surface.clientHeight / 2 - y) * growth);
  }

  function reset() {
    [centreX, centreY, zoom] = [SIDE / 2, SIDE / 2, 1];
    on.move();
  }

  surface.onpointerdown = (event) => {
    surface.setPointerCapture(event.pointerId);
    if (!pointers.size) travelled = 0;
    pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
  };
  surface.onpointermove = ({ pointerId, offsetX: x, offsetY: y }) => {
    const last = pointers.get(pointerId);
    if (!last) return on.point(x, y);
    const other = [...pointers.values()].find((place) => place !== last);
    pointers.set(pointerId, [x, y]);
    travelled += Math.hypot(x - last[0], y - last[1]);
    if (!other) return pan(x - last[0], y - last[1]);
    const gap = Math.hypot(last[0] - other[0], last[1] - other[1]);
    zoomBy(Math.hypot(x - other[0], y - other[1]) / Math.max(1, gap), ...other);
  };
  surface.onpointerup = ({ pointerId, offsetX, offsetY }) => {
    if (pointers.delete(pointerId) && travelled < CLICK_PIXELS) on.pick(offsetX, offsetY);
  };
  surface.onpointercancel = ({ pointerId }) => pointers.delete(pointerId);
  surface.onpointerleave = () => on.point(-Infinity, -Infinity);
  surface.onwheel = (event) => {
    event.preventDefault();
    // A pinch on a touchpad is a wheel with Ctrl held, in small steps.
    zoomBy(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), event.offsetX, event.offsetY);
  };
  surface.onkeydown = (event) => {
    const [x, y] = [surface.clientWidth / 2, surface.clientHeight / 2];
    const action = {
      ArrowLeft: () => pan(KEY_PIXELS, 0),
      ArrowRight: () => pan(-KEY_PIXELS, 0),
      ArrowUp: () => pan(0, KEY_PIXELS),
      ArrowDown: () => pan(0, -KEY_PIXELS),
      "+": () => zoomBy(1.5),
      "=": () => zoomBy(1.5),
      "-": () => zoomBy(1 / 1.5),
      0: reset,
      Enter: () => on.pick(x, y),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
    on.point(x, y);
  };

  return {
    projection,
    zoomBy,
    reset,
    /**
     * Makes a map that reaches so far from its middle fill the surface.
     * @param {(places: "x" | "y") => number[]} along
     */
    frame(along) {
      const span = (/** @type {number[]} */ places) =>
        2 * places.reduce((far, at) => Math.max(far, at - SIDE / 2), SIDE / 8);
      [spanX, spanY] = [span(along("x")), span(along("y"))];
    },
  };
}
