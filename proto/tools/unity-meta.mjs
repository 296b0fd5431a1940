// Gives each file and folder of proto/csharp the .meta file without which Unity ignores it in a package from git.
// With --check it writes nothing, and fails if one is missing or left over.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../csharp", import.meta.url));
const checking = process.argv.includes("--check");

function mend(path, complaint, change) {
  if (!checking) return change();
  console.error(`${path} ${complaint}; run node proto/tools/unity-meta.mjs`);
  process.exitCode = 1;
}

function visit(folder) {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    // Unity passes over these.
    if (entry.name.startsWith(".") || entry.name.endsWith("~")) continue;
    if (entry.name.endsWith(".meta")) {
      if (!existsSync(path.slice(0, -".meta".length))) mend(path, "is left over", () => rmSync(path));
      continue;
    }
    const guid = createHash("md5")
      .update(`dev.tickwire.client/${relative(root, path)}`)
      .digest("hex");
    const meta = `fileFormatVersion: 2\nguid: ${guid}\n${entry.isDirectory() ? "folderAsset: yes\n" : ""}`;
    if (!existsSync(`${path}.meta`)) mend(path, "has no .meta", () => writeFileSync(`${path}.meta`, meta));
    if (entry.isDirectory()) visit(path);
  }
}

visit(root);
