// Checks a value against a schema of `rpc.discover`. It is stricter than JSON Schema: a map may have no member that
// the schema leaves out, since such a member would be missing from the reference and from the TypeScript types.

const SCALARS = {
  null: (value) => value === null,
  boolean: (value) => typeof value === "boolean",
  string: (value) => typeof value === "string",
  integer: (value) => Number.isSafeInteger(value) || /^-?\d{16,}$/.test(value),
  number: (value) => typeof value === "number" || /^(NaN|-?Infinity|-?\d{16,})$/.test(value),
};

const isMap = (value) => value?.constructor === Object;

/** Returns a function of (schema, value) that lists what is wrong. */
export function schemaChecker(description) {
  const resolve = (schema) =>
    schema.$ref ? resolve(description.components.schemas[schema.$ref.split("/").at(-1)]) : schema;
  const parts = (schema) => schema.allOf?.map(resolve).flatMap(parts) ?? [schema];

  function checkMap(schema, value, path) {
    const properties = Object.assign({}, ...parts(schema).map((part) => part.properties));
    const missing = parts(schema)
      .flatMap((part) => part.required ?? [])
      .filter((name) => !(name in value));
    return [
      ...missing.map((name) => `${path}.${name} is missing`),
      ...Object.entries(value).flatMap(([name, member]) => {
        const own = properties[name] ?? schema.additionalProperties;
        return own ? check(own, member, `${path}.${name}`) : [`${path}.${name} is not declared`];
      }),
    ];
  }

  function check(given, value, path = "") {
    const schema = resolve(given);
    const unless = (fits) => (fits ? [] : [`${path} is ${JSON.stringify(value)}, not ${JSON.stringify(schema)}`]);
    if (schema.anyOf) {
      const outcomes = schema.anyOf.map((one) => check(one, value, path));
      return outcomes.some((faults) => !faults.length) ? [] : outcomes.flat();
    }
    if ("const" in schema) return unless(value === schema.const);
    if (schema.contentEncoding) return unless(value instanceof Uint8Array || typeof value === "string");
    if (schema.items)
      return Array.isArray(value)
        ? value.flatMap((item, i) => check(schema.items, item, `${path}[${i}]`))
        : unless(false);
    if (schema.allOf || schema.type === "object") return isMap(value) ? checkMap(schema, value, path) : unless(false);
    return unless(!schema.type || SCALARS[schema.type](value));
  }
  return check;
}
