// Decodes the payload of explorer/plotting/animation_payload.py, and maps playback time to frames.

const [ACCEPTED, REJECTED, OUTSIDE] = [0, 1, 2];
const OUTCOME_PHASE = 0.4; // the fraction of a step's animation after which its outcome is shown
const TYPED_ARRAYS = {
  uint16: Uint16Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
};

const clamp = (value, min, max) => Math.min(Math.max(value, min), max);
const lerp = (from, to, fraction) => from + (to - from) * fraction;
const lerpPoints = (from, to, fraction) => from.map((value, axis) => lerp(value, to[axis], fraction));

/** Rise smoothly from 0 to 1 as `value` goes from `start` to `stop`. */
function smoothstep(value, start, stop) {
  const fraction = clamp((value - start) / (stop - start), 0, 1);
  return fraction * fraction * (3 - 2 * fraction);
}

/** Return `value` with every base64 array, at any depth, replaced by a typed array. */
function decodePayload(value) {
  if (Array.isArray(value)) return value.map(decodePayload);
  if (value === null || typeof value !== "object") return value;
  if ("base64" in value) return decodeArray(value);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, decodePayload(item)]));
}

/** Return a flat typed array. Quantised points have an `offset` and a `scale` for each axis. */
function decodeArray({ dtype, base64, offset, scale }) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  const values = new TYPED_ARRAYS[dtype](bytes.buffer);
  if (!offset) return values;
  const points = new Float64Array(values.length);
  for (let i = 0; i < points.length; i++) {
    const axis = i % offset.length;
    points[i] = offset[axis] + values[i] * scale[axis];
  }
  return points;
}

/** Return the index of the last frame. Playback time is measured in frames of the first track. */
const getDuration = (animation) => animation.tracks[0].frameCount - 1;

/**
 * Return the state of `track` when its cumulative cost equals that of the first track at `time`.
 * The track is `phase`, in (0, 1], of the way into `frame`. Statistics are shown up to `countedFrame`.
 */
function getTrackState(animation, track, time) {
  let trackTime = time;
  if (track !== animation.tracks[0]) {
    const referenceCosts = animation.tracks[0].cumulativeCosts;
    const costs = track.cumulativeCosts;
    const floorTime = Math.floor(time);
    const budget = lerp(referenceCosts[floorTime], referenceCosts[Math.ceil(time)], time - floorTime);
    const next = costs.findIndex((cost) => cost >= budget);
    trackTime = next < 0 ? track.frameCount - 1 : next;
    if (next > 0 && time !== floorTime) trackTime -= (costs[next] - budget) / (costs[next] - costs[next - 1]);
    else if (next > 0 && costs[next] > budget) trackTime -= 1;
  }
  const frame = Math.ceil(trackTime);
  const phase = frame === 0 ? 1 : trackTime - frame + 1;
  return { frame, phase, countedFrame: phase < OUTCOME_PHASE ? frame - 1 : frame };
}

/** Return the cumulative counts of accepted, rejected and outside proposals at `frame`. */
const getOutcomeCounts = (track, frame) => Array.from(track.outcomeCounts.subarray(3 * frame, 3 * frame + 3));

/** Return the outcome of a single walker's step into `frame`. */
function getOutcome(track, frame) {
  const previousCounts = getOutcomeCounts(track, frame - 1);
  return getOutcomeCounts(track, frame).findIndex((count, outcome) => count > previousCounts[outcome]);
}
