// Writes the TypeScript types of proto/ts/src/protocol.ts from the method table's OpenRPC document.
import { isCommon, membersOf, parametersAsSchema, referencedName } from "./schema.mjs";

const SCALARS = { integer: "number", number: "number", boolean: "boolean", string: "string", null: "null" };

const comment = (text) => (text ? `/** ${text.replaceAll("*/", "*\\/")} */\n` : "");

function mapType(schema) {
  const members = membersOf(schema).map(
    ({ name, schema, optional }) =>
      `${comment(schema.description)}${JSON.stringify(name)}${optional ? "?" : ""}: ${typeOf(schema)};`,
  );
  return members.length ? `{\n${members.join("\n")}\n}` : "object";
}

function typeOf(schema) {
  if (schema.$ref) return referencedName(schema);
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" | ");
  if (schema.allOf) return schema.allOf.map(typeOf).join(" & ");
  if ("const" in schema) return JSON.stringify(schema.const);
  if (schema.contentEncoding) return "Packed";
  if (schema.items) return `${typeOf(schema.items)}[]`;
  if (schema.additionalProperties) return `{ [name: string]: ${typeOf(schema.additionalProperties)} }`;
  if (schema.properties) return mapType(schema);
  return SCALARS[schema.type] ?? "unknown";
}

function declare(name, schema) {
  if (name === "StreamData")
    return `interface StreamData<T> ${mapType(schema).replace('"data": unknown', '"data": T')}`;
  return schema.properties ? `interface ${name} ${mapType(schema)}` : `type ${name} = ${typeOf(schema)};`;
}

const parametersType = (parameters) => typeOf(parametersAsSchema(parameters.filter((one) => !isCommon(one))));

function methodParametersType({ name, params }) {
  if (name !== "stream.open") return parametersType(params);
  const shared = parametersType(params.filter((one) => one.name !== "topic"));
  return `{ [T in keyof Topics]: { topic: T } & ${shared} & Topics[T][0] }[keyof Topics]`;
}

/** The source text, not yet formatted. */
export function writeTypeScript(description) {
  const shapes = Object.entries(description.components.schemas).map(
    ([name, schema]) => `${comment(schema.description)}export ${declare(name, schema)}\n`,
  );
  const methods = description.methods.map(
    (method) =>
      `${comment(method.summary)}"${method.name}": [${methodParametersType(method)}, ${typeOf(method.result.schema)}];`,
  );
  const topics = description["x-topics"].map(
    (topic) => `${comment(topic.summary)}${topic.name}: [${parametersType(topic.params)}, ${typeOf(topic.data)}];`,
  );
  return `// The inspection protocol's types, generated from the server's method table. Do not edit: see proto/tools/generate.mjs.

/** A little-endian column: bytes in MessagePack, base64 in JSON. */
export type Packed = Uint8Array | string;

${shapes.join("\n")}
/** Each method's [parameters, result]. Any also takes \`world\`, and one that edits takes \`durable\`. */
export interface Methods {
${methods.join("\n")}
}

/** Each topic's [parameters, data]. */
export interface Topics {
${topics.join("\n")}
}
`;
}
