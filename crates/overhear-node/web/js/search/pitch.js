// A quick pitch for the live trace. The search itself uses the server's own, better one.

const LOWEST_HZ = 65;
const HIGHEST_HZ = 2000;
const WORKING_HZ = 12000;
/** How alike the sound and its shifted copy must be. */
const LEAST_CLARITY = 0.85;

/**
 * The first strong peak of the normalised autocorrelation.
 * @param {Float32Array} input
 * @param {number} inputHz
 * @returns {number | undefined} A MIDI key.
 */
export function pitchOf(input, inputHz) {
  const stride = Math.max(1, Math.round(inputHz / WORKING_HZ));
  const rate = inputHz / stride;
  const samples = new Float32Array(Math.floor(input.length / stride));
  for (let at = 0; at < samples.length * stride; at++) samples[Math.floor(at / stride)] += input[at];

  const clarity = Float32Array.from({ length: Math.ceil(rate / LOWEST_HZ) }, (_, lag) => {
    let [product, energy] = [0, 1e-9];
    for (let at = lag; at < samples.length; at++) {
      product += samples[at] * samples[at - lag];
      energy += samples[at] ** 2 + samples[at - lag] ** 2;
    }
    return (2 * product) / energy;
  });
  const first = Math.max(
    clarity.findIndex((value) => value < 0),
    Math.floor(rate / HIGHEST_HZ),
  );
  const enough = Math.max(LEAST_CLARITY, 0.93 * Math.max(...clarity.subarray(first)));
  for (let lag = first; lag < clarity.length - 1; lag++) {
    const [before, peak, after] = clarity.subarray(lag - 1, lag + 2);
    if (peak < enough || peak <= before || peak < after) continue;
    const exact = lag + (0.5 * (before - after)) / (before - 2 * peak + after);
    return 69 + 12 * Math.log2(rate / exact / 440);
  }
  return undefined;
}
