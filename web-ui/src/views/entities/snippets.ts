// The table's request, as text to paste into a shell or a program.
import type { ParamsOf } from "@tickwire/client";

export interface Target {
  url: string;
  needsToken: boolean;
}

function quoteForShell(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

export function asCurl({ url, needsToken }: Target, params: ParamsOf<"query.run">): string {
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "query.run", params });
  const token = needsToken ? ' -H "Authorization: Bearer $TICKWIRE_TOKEN"' : "";
  return `curl -s ${quoteForShell(`${url}rpc`)}${token} -H 'Content-Type: application/json' -d ${quoteForShell(body)}`;
}

export function asTypeScript({ url, needsToken }: Target, params: ParamsOf<"query.run">): string {
  return `import { connect } from "@tickwire/client";

const client = await connect(${JSON.stringify(url)}${needsToken ? ", { token: process.env.TICKWIRE_TOKEN }" : ""});
const { total, rows } = await client.call("query.run", ${JSON.stringify(params)});
console.log(total, rows);
client.close();
`;
}
