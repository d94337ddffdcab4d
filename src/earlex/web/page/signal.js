// Draws a span of sound on canvases, which the page then stretches to its zoom.
import { SECOND, h } from "./dom.js";
import { RATE } from "./player.js";

// A broadband spectrogram, as phoneticians read them: a short window, up to 5.5 kHz, over 55 dB.
const SIZE = 256,
  WINDOW = 128,
  BINS = 88,
  RANGE_DB = 55;
const MOST_COLUMNS = 6000,
  WAVE_HEIGHT = 160;

// The sample at the middle of each column, and how many samples a column has.
function columns({ origin }, start, end, perSecond) {
  const count = Math.max(
    Math.min(Math.round(((end - start) / SECOND) * perSecond), MOST_COLUMNS),
    1,
  );
  const step = ((end - start) * RATE) / SECOND / count,
    first = ((start - origin) * RATE) / SECOND;
  return [Array.from({ length: count }, (_, x) => Math.round(first + (x + 0.5) * step)), step];
}

export function waveform(sound, start, end) {
  const [middles, step] = columns(sound, start, end, 800),
    half = WAVE_HEIGHT / 2;
  const canvas = h("canvas.waveform", { width: middles.length, height: WAVE_HEIGHT }),
    pen = canvas.getContext("2d");
  pen.fillStyle = "#2f8a79";
  middles.forEach((middle, x) => {
    let low = 0,
      high = 0;
    for (const value of sound.samples.subarray(middle - step / 2, middle + step / 2 + 1)) {
      low = Math.min(low, value);
      high = Math.max(high, value);
    }
    pen.fillRect(x, half - 1.2 * half * high - 0.5, 1, 1.2 * half * (high - low) + 1);
  });
  return canvas;
}

const TAPER = Float32Array.from(
  { length: WINDOW },
  (_, i) => Math.sin((Math.PI * (i + 0.5)) / WINDOW) ** 2,
);
const [COS, SIN] = [Math.cos, Math.sin].map((wave) =>
  Float32Array.from({ length: SIZE / 2 }, (_, i) => wave((-2 * Math.PI * i) / SIZE)),
);
const REVERSED = Array.from({ length: SIZE }, (_, i) =>
  parseInt([...i.toString(2).padStart(Math.log2(SIZE), "0")].reverse().join(""), 2),
);

// A fast Fourier transform in place, of values that lie in bit-reversed order.
function transform(real, imaginary) {
  for (let half = 1; half < SIZE; half *= 2) {
    for (let k = 0; k < half; k++) {
      const cos = COS[(k * SIZE) / (2 * half)],
        sin = SIN[(k * SIZE) / (2 * half)];
      for (let a = k, b = k + half; a < SIZE; a += 2 * half, b += 2 * half) {
        const x = real[b] * cos - imaginary[b] * sin,
          y = real[b] * sin + imaginary[b] * cos;
        real[b] = real[a] - x;
        imaginary[b] = imaginary[a] - y;
        real[a] += x;
        imaginary[a] += y;
      }
    }
  }
}

export function spectrogram(sound, start, end) {
  const [middles] = columns(sound, start, end, 400),
    width = middles.length,
    { samples } = sound;
  const levels = new Float32Array(width * BINS),
    real = new Float32Array(SIZE),
    imaginary = new Float32Array(SIZE);
  let loudest = -Infinity;
  for (let x = 0; x < width; x++) {
    real.fill(0);
    imaginary.fill(0);
    for (let i = 0, at = middles[x] - WINDOW / 2; i < WINDOW; i++, at++) {
      real[REVERSED[i]] = TAPER[i] * (samples[at] - 0.95 * samples[at - 1] || 0);
    }
    transform(real, imaginary);
    for (let bin = 0; bin < BINS; bin++) {
      const level =
        10 * Math.log10(real[bin] * real[bin] + imaginary[bin] * imaginary[bin] + 1e-12);
      levels[(BINS - 1 - bin) * width + x] = level;
      loudest = Math.max(loudest, level);
    }
  }
  const image = new ImageData(width, BINS);
  for (let i = 0; i < levels.length; i++) {
    const share = Math.max(1 + (levels[i] - loudest) / RANGE_DB, 0);
    image.data[4 * i + 3] = 290 * share * Math.sqrt(share);
  }
  const canvas = h("canvas.spectrogram", { width, height: BINS });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

// A row for each word of the translation: the darker, the more that stretch attends to it.
export function heatMap({ words, weights, starts, ends }, start, end) {
  const canvas = h("canvas", { width: MOST_COLUMNS, height: words.length }),
    pen = canvas.getContext("2d");
  const x = (time) => Math.round(((time - start) / (end - start)) * canvas.width);
  pen.fillStyle = "#d9730d";
  weights.forEach((row, y) =>
    row.forEach((weight, i) => {
      pen.globalAlpha = weight;
      pen.fillRect(x(starts[i]), y, x(ends[i]) - x(starts[i]), 1);
    }),
  );
  return h(
    ".heat",
    canvas,
    words.map((word) => h("p", h("span", { dir: "auto" }, word))),
  );
}
