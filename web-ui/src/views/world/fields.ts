// Which fields the World view can plot, and which it plots unasked.
import { computed } from "@preact/signals";
import { firstLeaves, isNumeric, pathText } from "../../lib/values.js";
import { types } from "../../state/world.js";

const MOST_FIELDS_OF_A_TYPE = 32;

const leaves = computed(() => [...types.value.values()].flatMap((type) => firstLeaves(type, MOST_FIELDS_OF_A_TYPE)));

export const axisFields = computed(() =>
  leaves.value.filter(({ field }) => isNumeric(field)).map(({ path }) => pathText(path)),
);

export const colorFields = computed(() =>
  leaves.value.filter(({ field }) => !["string", "entity"].includes(field.type)).map(({ path }) => pathText(path)),
);

/** Likely names for a place, best first. A place in the world beats one relative to a parent. */
const positionPatterns = [
  /^position\./i,
  /^LocalToWorld\.(position|translation)/,
  /pos|translation|location/i,
  /\.x$/,
  /./,
];

/** The first field that looks like a position, and the one after it. */
export const defaultAxes = computed<[string, string] | undefined>(() => {
  const fields = axisFields.value;
  for (const pattern of positionPatterns) {
    const at = fields.findIndex((name) => pattern.test(name));
    const [x, y] = [fields[at], fields[at + 1]];
    if (x && y) return [x, y];
  }
  return undefined;
});
