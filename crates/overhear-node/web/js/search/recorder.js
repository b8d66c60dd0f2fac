// Records from the microphone.

import { pitchOf } from "./pitch.js";

const SLICE_MS = 100;
const QUIETEST_DB = -60;

/** @type {Record<string, string>} */
const ADVICE = {
  NotAllowedError: "Allow the microphone for this page, with the icon beside the address, and try again.",
  NotFoundError: "No microphone was found. Connect one and try again.",
  NotReadableError: "Another program is using the microphone. Close it and try again.",
};

/** Starts to record, or throws an error that says what to do. */
export async function record() {
  if (!navigator.mediaDevices) {
    throw new Error("Browsers allow a microphone only on HTTPS or on localhost. Open this page over HTTPS.");
  }
  // What is made for speech would take music and long notes for noise.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
    throw new Error(ADVICE[error.name] ?? ADVICE.NotAllowedError);
  });
  const context = new AudioContext();
  const analyser = new AnalyserNode(context, { fftSize: 2048 });
  context.createMediaStreamSource(stream).connect(analyser);
  const samples = new Float32Array(analyser.fftSize);

  /** @type {Blob[]} */
  const slices = [];
  const recorder = new MediaRecorder(stream, { audioBitsPerSecond: 96000 });
  recorder.ondataavailable = ({ data }) => slices.push(data);
  const soFar = () => new Blob(slices, { type: slices[0]?.type });
  /** @type {Promise<Blob>} Also settles if the microphone is unplugged. */
  const finished = new Promise((resolve) => {
    recorder.onstop = () => {
      for (const track of stream.getTracks()) track.stop();
      context.close();
      resolve(soFar());
    };
  });
  recorder.start(SLICE_MS);
  const started = performance.now();

  return {
    finished,
    soFar,
    stop: () => recorder.stop(),
    isOver: () => recorder.state === "inactive",
    seconds: () => (performance.now() - started) / 1000,
    /** The level, from 0 to 1, and the pitch at this moment. */
    measure() {
      analyser.getFloatTimeDomainData(samples);
      const power = samples.reduce((sum, sample) => sum + sample * sample, 1e-12) / samples.length;
      const level = Math.max(0, 1 - (10 * Math.log10(power)) / QUIETEST_DB);
      return { level, key: level > 0.1 ? pitchOf(samples, context.sampleRate) : undefined };
    },
  };
}

/** @typedef {Awaited<ReturnType<typeof record>>} Recording */
