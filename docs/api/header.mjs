// Reads a public header, as clang-format lays it out. A comment documents the declarations that follow it, up to the
// next comment or blank line. What only C++ sees is left out, as are the bodies of inline functions and of long macros.

const COMMENT = /\/\*.*?\*\//gs;
const isPublic = (name) => name && name !== "TW_API" && !name.startsWith("TW_PP_");

/** The header as a C compiler sees it, without the comments for tools. */
function withoutCpp(text) {
  return text
    .replace(/^#ifdef __cplusplus\n[\s\S]*?^#(else|endif).*\n/gm, "")
    .replace(/^\/\* (NOLINT|clang-format).*\n/gm, "")
    .replace(/^#(pragma|include|if|else|endif).*\n/gm, "");
}

function isComplete(text) {
  if (text.startsWith("/*")) return text.includes("*/");
  if (text.startsWith("#")) return !text.endsWith("\\");
  const code = text.replace(COMMENT, "").trimEnd();
  return code.split("{").length === code.split("}").length && !code.includes("/*") && /[;}]$/.test(code);
}

/** The comments, directives and declarations at the top level, with "" for a blank line. */
function splitItems(text, path) {
  const items = [];
  let lines = [];
  for (const line of text.split("\n")) {
    lines.push(line);
    const item = lines.join("\n");
    if (item && !isComplete(item)) continue;
    items.push(item);
    lines = [];
  }
  if (lines.length) throw new Error(`${path}: cannot find the end of: ${lines[0]}`);
  return items;
}

const NAME_PATTERNS = [
  /^#define (\w+)/,
  /^TW_(?!API)\w+\((\w+)/, // A type's description.
  /^typedef[\s\S]*\} (\w+);/,
  /^typedef[^(]*\(\*(\w+)\)/,
  /^(?:struct|union|enum) (\w+) \{/,
  /^enum \{\s*(\w+)/,
  /(\w+)(\(|\[|;)/,
];

function nameOf(declaration) {
  const code = declaration.replace(COMMENT, "");
  return NAME_PATTERNS.map((pattern) => code.match(pattern)?.[1]).find(Boolean);
}

function withoutBody(declaration) {
  if (declaration.startsWith("static inline")) return declaration.replace(/ \{[\s\S]*/, ";");
  if (declaration.startsWith("TW_API ")) return declaration.replace(/^(TW_API | {7})/gm, "");
  // A list for X macros is itself the documentation.
  return declaration.replace(/^(#define \w+\((?!X\))[^)]*\))[\s\S]*/, "$1");
}

const textOf = (comment) => comment.replace(/^\/\* ?|\s*\*\/\s*$/g, "").replace(/^ \* ?/gm, "");

/** Returns {summary, entries}. An entry has `names`, `code` and `comment`, or is the title of a `section`. */
export function parseHeader(text, path) {
  const [first, ...items] = splitItems(withoutCpp(text), path);
  if (!first.startsWith("/*"))
    throw new Error(`${path}: a public header starts with a comment that says what it holds`);
  const entries = [];
  let open = null;
  const begin = (comment) => {
    open = { names: [], code: "", comment };
    entries.push(open);
  };
  for (const item of items) {
    const section = item.match(/^\/\* ---- ([^.]*?)(?:\. (.*))? ---- \*\/$/);
    if (section) entries.push({ section: section[1], names: [], comment: section[2] ?? "" });
    if (section || !item) {
      open = null;
    } else if (item.startsWith("/*")) {
      begin(textOf(item));
    } else if (isPublic(nameOf(item))) {
      if (!open) begin("");
      open.names = [...new Set([...open.names, nameOf(item)])];
      open.code = [open.code, withoutBody(item)].filter(Boolean).join("\n");
    }
  }
  return { summary: textOf(first), entries };
}
