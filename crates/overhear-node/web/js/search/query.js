// What is being searched for: some audio, or an indexed track.

/** @import { Track } from "../types.js" */
import { get } from "../api.js";
import { title } from "../format.js";

/** @typedef {{name: string, seconds: number, audio?: Blob, track?: Track}} Query */

/**
 * @param {File} file
 * @returns {Promise<Query>}
 */
export async function fileQuery(file) {
  return { name: file.name, seconds: await lengthOf(file), audio: file };
}

/**
 * @param {string} id
 * @returns {Promise<Query>}
 */
export async function trackQuery(id) {
  /** @type {Track} */
  const track = await get(`tracks/${Number(id)}`);
  return { name: title(track), seconds: track.duration, track };
}

/**
 * @param {Blob} blob
 * @returns {Promise<number>} 0 for a format that only the server reads.
 */
function lengthOf(blob) {
  const audio = new Audio(URL.createObjectURL(blob));
  const length = new Promise((resolve) => {
    audio.ondurationchange = () => {
      if (Number.isFinite(audio.duration)) resolve(audio.duration);
      // A file that was recorded live tells its length only at its end.
      else audio.currentTime = Number.MAX_SAFE_INTEGER;
    };
    audio.onerror = () => resolve(0);
    // Phones load nothing until it is played.
    setTimeout(resolve, 500, 0);
  });
  return length.finally(() => {
    const address = audio.src;
    audio.removeAttribute("src");
    audio.load();
    URL.revokeObjectURL(address);
  });
}
