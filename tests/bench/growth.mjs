// What the soak runs watch for growth, and how they judge it.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const MIB = 1 << 20;
const SLACK = { memory: 2, descriptors: 8, disk: 1 };

/** A file may go while it is being counted. */
function bytesUnder(path) {
  try {
    const status = statSync(path);
    if (!status.isDirectory()) return status.size;
    return readdirSync(path).reduce((sum, name) => sum + bytesUnder(join(path, name)), 0);
  } catch {
    return 0;
  }
}

/** A server's memory and descriptors, and the disk that a folder takes. */
export function readUsage(server, folder) {
  const memory = server.residentBytes() / MIB;
  return { memory, descriptors: readdirSync(`/proc/${server.pid}/fd`).length, disk: bytesUnder(folder) / MIB };
}

export function formatUsage({ memory, descriptors, disk }) {
  return `${memory.toFixed(1)} MiB resident, ${descriptors} descriptors, ${disk.toFixed(1)} MiB on disk`;
}

/**
 * The first quarter is for budgets to fill. The peak of the last must be close to the peak of the two between. Prints the
 * peaks, and returns a complaint for each measure that grew.
 */
export function findGrowth(samples) {
  return Object.entries(SLACK).flatMap(([measure, slack]) => {
    const peak = (from, to) =>
      Math.max(...samples.slice(from * samples.length, to * samples.length).map((usage) => usage[measure]));
    const [middle, last] = [peak(0.25, 0.75), peak(0.75, 1)];
    console.log(
      `${measure}: a peak of ${middle.toFixed(1)} in the middle half, and of ${last.toFixed(1)} in the last quarter`,
    );
    return last > middle * 1.05 + slack ? [`${measure} kept growing`] : [];
  });
}
