// What both generators need to know about the OpenRPC document that `rpc.discover` returns.

/** The parameters that the server adds to methods, and that are documented once. */
export const isCommon = ({ name, required }) => !required && (name === "world" || name === "durable");

/** A method's or topic's parameters as one schema of a map. */
export function parametersAsSchema(parameters) {
  return {
    type: "object",
    properties: Object.fromEntries(
      parameters.map(({ name, schema, summary }) => [name, { ...schema, description: summary }]),
    ),
    required: parameters.filter(({ required }) => required).map(({ name }) => name),
  };
}

export const referencedName = (schema) => schema.$ref?.split("/").at(-1);

/** A map's own members, as {name, schema, optional}. */
export function membersOf({ properties = {}, required = [] }) {
  return Object.entries(properties).map(([name, schema]) => ({ name, schema, optional: !required.includes(name) }));
}
