// A hum's pitch, drawn over the tune's.

/** @import { ContourPoint } from "../types.js" */
import { h, svg } from "../dom.js";

const LEAST_SEMITONES = 10;

/** @param {ContourPoint[]} points */
export function contour(points) {
  const written = points.flatMap((point) => point.written ?? []);
  const [low, high] = [Math.min(...written), Math.max(...written)];
  const range = Math.max(LEAST_SEMITONES, high - low + 4);
  const seconds = points[points.length - 1].hum_second;

  /**
   * @param {"hummed" | "written"} voice
   * @param {number} maxSlide The line breaks at a larger step.
   */
  function line(voice, maxSlide) {
    const steps = points.map((point, at) => {
      const key = point[voice];
      if (key === undefined) return "";
      const place = `${point.hum_second} ${(-key).toFixed(2)}`;
      return Math.abs(key - (points[at - 1]?.[voice] ?? Infinity)) <= maxSlide ? `L${place}` : `M${place}h0`;
    });
    return svg("path", { class: voice, d: steps.join("") });
  }
  const frame = {
    viewBox: `0 ${-(low + high + range) / 2} ${seconds} ${range}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": "Your pitch, drawn over the tune's",
  };
  const key = h("figcaption", "muted", h("span", "written", "The tune"), h("span", "hummed", "You"));
  return h("figure", "contour", svg("svg", frame, line("written", 0.7), line("hummed", 12)), key);
}
