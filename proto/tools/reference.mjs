// Writes docs/protocol-reference.md from the method table's OpenRPC document.
import { isCommon, membersOf, parametersAsSchema, referencedName } from "./schema.mjs";

const shapeLink = (name) => `[${name}](#type-${name.toLowerCase()})`;

function typeOf(schema) {
  if (schema.$ref) return shapeLink(referencedName(schema));
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" or ");
  if ("const" in schema) return `\`${JSON.stringify(schema.const)}\``;
  if (schema.contentEncoding) return "binary";
  if (schema.items) return `array of ${typeOf(schema.items)}`;
  if (schema.additionalProperties) return `map of ${typeOf(schema.additionalProperties)}`;
  if (schema.maximum !== undefined) return `${schema.type}, ${schema.minimum} to ${schema.maximum}`;
  return schema.minimum ? `${schema.type}, from ${schema.minimum}` : (schema.type ?? "any");
}

function table(heading, schema) {
  const members = membersOf(schema);
  if (!members.length) return [];
  const rows = members.map(({ name, schema, optional }) => {
    const cells = [`\`${name}\`${optional ? "?" : ""}`, typeOf(schema), schema.description ?? ""];
    return `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  });
  return [[`| ${heading} | Type | Meaning |`, "|---|---|---|", ...rows].join("\n")];
}

/** Paragraphs for any schema; `opening` starts the sentence that names other types. */
function describe(heading, opening, schema) {
  if (schema.properties) return membersOf(schema).length ? table(heading, schema) : [`${opening} an empty map.`];
  if (!schema.allOf) return [`${opening} ${typeOf(schema)}.`];
  const own = schema.allOf.find((part) => part.properties);
  const named = schema.allOf
    .filter((part) => part !== own)
    .map(typeOf)
    .join(" and ");
  return own ? [`${opening} ${named}, with:`, ...table(heading, own)] : [`${opening} ${named}.`];
}

function describeMethod(method) {
  const notes = [
    method["x-role"] === "control" && "Needs the role `control`.",
    method.params.some(({ name }) => name === "durable") && "Takes `durable`.",
    !method["x-batch"] && "Not allowed in a batch.",
  ];
  const given = method.examples?.[0].params.map(({ name, value }) => [name, value]);
  return [
    `### ${method.name}`,
    [method.summary, ...notes].filter(Boolean).join(" "),
    ...table("Parameter", parametersAsSchema(method.params.filter((one) => !isCommon(one)))),
    ...(given?.length ? [`Example: \`${JSON.stringify(Object.fromEntries(given))}\``] : []),
    ...describe("Result", "Returns", method.result.schema),
  ];
}

function describeTopic({ name, summary, params, data }) {
  return [
    `### Topic ${name}`,
    summary,
    ...table("Parameter", parametersAsSchema(params)),
    ...describe("Data", "Its data is", data),
  ];
}

function contents(methods) {
  const families = new Map();
  for (const { name } of methods) {
    const family = name.split(".")[0];
    families.set(family, [...(families.get(family) ?? []), `[${name}](#${name.replace(".", "")})`]);
  }
  return [...families.values()].map((links) => `- ${links.join(", ")}`).join("\n");
}

export function writeReference(description) {
  const shapes = Object.entries(description.components.schemas).sort(([a], [b]) => (a < b ? -1 : 1));
  const paragraphs = [
    "<!-- Generated from the server's method table. Do not edit: see proto/tools/generate.mjs. -->",
    "# Protocol reference",
    "Every [method](#methods), [topic](#topics) and [type](#types) of the inspection protocol. " +
      "[protocol.md](protocol.md) has the transport, errors and encodings, and `rpc.discover` returns this page as " +
      "OpenRPC. A name with `?` is optional.",
    "Every method also takes `world`, a number from `history.open`, to act on that past world instead of the live one. " +
      "One that takes `durable` answers, if it is true, only once its edit is in the world file.",
    "## Methods",
    contents(description.methods),
    ...description.methods.flatMap(describeMethod),
    "## Topics",
    "Open one with [stream.open](#streamopen).",
    ...description["x-topics"].flatMap(describeTopic),
    "## Types",
    ...shapes.flatMap(([name, schema]) => [
      `### Type ${name}`,
      schema.description,
      ...describe("Member", "It is", schema),
    ]),
  ];
  return `${paragraphs.filter(Boolean).join("\n\n")}\n`;
}
