// The four questions, and how their answers are put in words.

/** @import { Kind, Match } from "../types.js" */
import { clock, count, dotted } from "../format.js";

/**
 * @typedef {object} Question
 * @property {string} name
 * @property {string} invitation
 * @property {string} advice
 * @property {string} noMatch
 * @property {number} recordSeconds When a recording stops by itself.
 * @property {[least: number, words: string][]} verdicts The highest first.
 */

/** @type {Record<Kind, Question>} */
export const QUESTIONS = {
  find: {
    name: "What is this",
    invitation: "Let it hear a few seconds",
    advice: "It names the recording and the place in it, through noise and changes of speed.",
    noMatch:
      "Try a longer or cleaner clip. If it is another performance of the piece, ask for other versions.",
    recordSeconds: 15,
    verdicts: [
      [0.75, "Certain match"],
      [0.6, "Strong match"],
      [0, "Possible match"],
    ],
  },
  hum: {
    name: "Hum a tune",
    invitation: "Hum, sing or whistle",
    advice: "Ten seconds or so, from anywhere in the tune, in any key.",
    noMatch: "Hum for longer, with clear notes such as “da da da”, or try another part of the tune.",
    recordSeconds: 20,
    verdicts: [
      [0.9, "Very likely"],
      [0, "Likely"],
    ],
  },
  similar: {
    name: "Sounds like",
    invitation: "Play something you like",
    advice: "It finds the tracks that are nearest in timbre, rhythm and harmony.",
    noMatch: "There is no other recording to compare it with. Add more music to the library.",
    recordSeconds: 30,
    verdicts: [
      [0.95, "Very alike"],
      [0.8, "Alike"],
      [0.5, "Somewhat alike"],
      [0, "Distant"],
    ],
  },
  versions: {
    name: "Other versions",
    invitation: "Play half a minute of a piece",
    advice: "It finds other performances, in any key or tempo, on any instruments.",
    noMatch: "Nothing follows the same harmony. A longer stretch of the piece may help.",
    recordSeconds: 60,
    verdicts: [
      [0.5, "Same piece"],
      [0.25, "Likely the same piece"],
      [0, "Shares a passage"],
    ],
  },
};

/**
 * @param {Kind} kind
 * @param {Match} match
 */
export function verdict(kind, { score, guess }) {
  if (guess) return { words: "A guess", isWeak: true };
  const { verdicts } = QUESTIONS[kind];
  const rank = verdicts.findIndex(([least]) => score >= least);
  return { words: verdicts[rank][1], isWeak: guess === undefined && rank === verdicts.length - 1 };
}

/**
 * Where the query lies in a track, and how it differs.
 * @param {Partial<Match>} details
 */
export function differences({ start, tempo = 1, pitch = 0, transpose }, subject = "yours is") {
  const percent = Math.round(100 * (tempo - 1));
  const semitones = transpose ?? Math.round(Math.abs(pitch) < 0.75 ? 0 : pitch);
  const changes = [
    percent && `${Math.abs(percent)}% ${percent > 0 ? "faster" : "slower"}`,
    semitones && `${count(Math.abs(semitones), "semitone")} ${semitones > 0 ? "higher" : "lower"}`,
  ].filter(Boolean);
  return dotted(
    start !== undefined && `From ${clock(start)}`,
    changes.length > 0 && `${subject} ${changes.join(", ")}`,
  );
}
