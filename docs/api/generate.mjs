// Writes the C API reference, a page for each public header and an index, into this folder: ./dev docs
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseHeader } from "./header.mjs";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const FOLDER = join(ROOT, "docs/api");

const LIBRARIES = { ecs: "The ECS", server: "The server", proto: "The wire and its clients" };
const PRIVATE_HEADERS = ["preprocessor.h", "preprocessor_fields.h", "preprocessor_lists.h"];
const NOTICE = "<!-- Written by ./dev docs from the public headers. Change those instead. -->";

const pageOf = (header) => header.name.replace(/\.h$/, ".md");
const codeBlock = (code, language) => `\`\`\`${language}\n${code}\n\`\`\``;
const heading = (entry) => entry.names.join(", ");
const anchor = (entry) => heading(entry).toLowerCase().replaceAll(",", "").replaceAll(" ", "-");

function readHeaders() {
  return Object.keys(LIBRARIES).flatMap((library) => {
    const folder = `${library}/include/tickwire`;
    const names = readdirSync(join(ROOT, folder)).filter((name) => !PRIVATE_HEADERS.includes(name));
    return names.sort().map((name) => {
      const path = `${folder}/${name}`;
      return { library, name, path, ...parseHeader(readFileSync(join(ROOT, path), "utf8"), path) };
    });
  });
}

/** Prose as Markdown. Calls and the library's names become code, and a name that another page has becomes a link. */
function formatProse(text, links) {
  const pieces = /`[^`]*`|\b\w+(\((?:[^()]|\([^()]*\))*\);?)|\b(?:tw|TW)_\w+|\b\w+\.h\b|[*<[\\]/g;
  return text.replace(pieces, (piece) => {
    if (piece.startsWith("`")) return piece;
    if (piece.length === 1) return `\\${piece}`;
    return links.has(piece) ? `[\`${piece}\`](${links.get(piece)})` : `\`${piece}\``;
  });
}

/** A comment as Markdown. Its indented lines are examples and tables, which keep their layout. */
function formatComment(comment, links) {
  const runs = comment.match(/(?:^ {2}.*\n?)+|(?:^(?! {2}).+\n?)+/gm) ?? [];
  return runs.map((run) => (run.startsWith("  ") ? codeBlock(run.trimEnd(), "text") : formatProse(run.trim(), links)));
}

function writePage(header, allLinks) {
  const links = new Map([...allLinks].filter(([, target]) => !target.startsWith(pageOf(header))));
  const parts = [
    NOTICE,
    `# tickwire/${header.name}`,
    `[The C API](README.md) · [the header](../../${header.path})`,
    ...formatComment(header.summary, links),
  ];
  for (const entry of header.entries) {
    if (entry.section) parts.push(`## ${entry.section}`);
    if (entry.names.length)
      parts.push(`${header.entries.some(({ section }) => section) ? "###" : "##"} ${heading(entry)}`);
    if (entry.code) parts.push(codeBlock(entry.code, "c"));
    parts.push(...formatComment(entry.comment, links));
  }
  return `${parts.join("\n\n")}\n`;
}

function writeIndex(headers) {
  const parts = [
    NOTICE,
    "# The C API",
    "Each page has all that one header declares. [The guide](../ecs/README.md) teaches their use.",
  ];
  for (const [library, title] of Object.entries(LIBRARIES)) {
    const rows = headers
      .filter((header) => header.library === library)
      .map((header) => {
        const firstSentence = header.summary.replace(/\s+/g, " ").match(/^.*?(\.(?= |$)|$)/)[0];
        return `| [${header.name}](${pageOf(header)}) | ${formatProse(firstSentence, new Map())} |`;
      });
    parts.push(`## ${title}: libtickwire-${library}`, ["| Header | Holds |", "|---|---|", ...rows].join("\n"));
  }
  return `${parts.join("\n\n")}\n`;
}

/** Each page's text by its file name. */
export function generate() {
  const headers = readHeaders();
  const links = new Map();
  for (const header of headers) {
    links.set(header.name, pageOf(header));
    for (const entry of header.entries) {
      for (const name of entry.names) links.set(name, `${pageOf(header)}#${anchor(entry)}`);
    }
  }
  const pages = headers.map((header) => [pageOf(header), writePage(header, links)]);
  return Object.fromEntries([["README.md", writeIndex(headers)], ...pages]);
}

export const listPages = () => readdirSync(FOLDER).filter((name) => name.endsWith(".md"));

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const pages = generate();
  for (const name of listPages()) if (!pages[name]) rmSync(join(FOLDER, name));
  for (const [name, text] of Object.entries(pages)) writeFileSync(join(FOLDER, name), text);
}
