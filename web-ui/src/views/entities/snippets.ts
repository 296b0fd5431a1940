// The table's request, as text to paste into a shell or a program.
import type { ParamsOf, WorldInfo } from "@tickwire/client";

export interface Target {
  url: string;
  needsToken: boolean;
  /** The world on screen. */
  shown: WorldInfo | undefined;
}

function quoteForShell(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

export function asCurl({ url, needsToken, shown }: Target, asked: ParamsOf<"query.run">): string {
  const params = { ...asked, world: shown?.world || undefined };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "query.run", params });
  const token = needsToken ? ' -H "Authorization: Bearer $TICKWIRE_TOKEN"' : "";
  return `curl -s ${quoteForShell(`${url}rpc`)}${token} -H 'Content-Type: application/json' -d ${quoteForShell(body)}`;
}

/** The lines that name the world to ask. A recorded moment can be opened again; an edited copy cannot. */
function reachWorld({ world, standing, tick, version }: WorldInfo): string {
  return standing === "recorded"
    ? `const { world } = await client.call("history.open", ${JSON.stringify({ tick, version })});\n`
    : `const world = ${world}; // The debugger's edited copy, for as long as it shows it.\n`;
}

export function asTypeScript({ url, needsToken, shown }: Target, params: ParamsOf<"query.run">): string {
  const asked = shown?.world ? `{ world, ...${JSON.stringify(params)} }` : JSON.stringify(params);
  return `import { connect } from "@tickwire/client";

const client = await connect(${JSON.stringify(url)}${needsToken ? ", { token: process.env.TICKWIRE_TOKEN }" : ""});
${shown?.world ? reachWorld(shown) : ""}const { total, rows } = await client.call("query.run", ${asked});
console.log(total, rows);
client.close();
`;
}
