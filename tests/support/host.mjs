// Starts `tickwire host`, and finds matches on it.
import { readdirSync, readFileSync } from "node:fs";
import { join, SECRET } from "./player.mjs";
import { connect, request, startServer, testModule, until } from "./server.mjs";

/** A host on free loopback ports, with a client on its inspection port. It does not wait for matches when it stops. */
export async function startHost(t, args = [], { modules = [testModule("lounge")], env = {}, ...options } = {}) {
  const defaults = { TICKWIRE_PLAY_LISTEN: "127.0.0.1:0", TICKWIRE_TICKET_SECRET: SECRET, TICKWIRE_DRAIN_SECONDS: "0" };
  const server = await startServer(t, [...modules, ...args], {
    command: "host",
    env: { ...defaults, ...env },
    ...options,
  });
  const client = await server.connect(options.connect);
  const host = {
    server,
    client,
    /** Resolves to the answer's members, with `status`. */
    async match(body = {}, more = {}) {
      const answer = await request(new URL("match", server.playUrl), {
        method: "POST",
        body: JSON.stringify(body),
        ...options.http,
        ...more,
      });
      return { status: answer.status, ...JSON.parse(answer.text) };
    },
    /** Finds a match and joins it. The player has it as `match`. */
    async play(body) {
      const match = await host.match(body);
      if (match.status !== 200) throw new Error(`no match: ${match.message}\n${server.stderr}`);
      return Object.assign(await join(t, match.url, { ticket: match.ticket, ...options.http }), { match });
    },
    publicRooms: async () => JSON.parse((await request(new URL("rooms", server.playUrl))).text).rooms,
    rooms: async () => (await client.call("room.list")).rooms,
    room: async (name) => (await host.rooms()).find(({ room }) => room === name),
    /** Waits until a room is listed and passes `accept`, and resolves to it. */
    roomWhere: (name, accept) =>
      until(async () => [await host.room(name)].find((room) => room && accept(room)), `room ${name} with ${accept}`),
    /** A client on a room's own inspection link. */
    async debug(name) {
      const debugging = await connect(new URL(`rooms/${encodeURIComponent(name)}/`, server.url).href, options.connect);
      t.after(() => debugging.close());
      return debugging;
    },
  };
  return host;
}

/** The processes that are alive, and whose process group has one of these ids. */
export function processesInGroups(ids) {
  return readdirSync("/proc").filter((name) => {
    try {
      const [state, , group] = readFileSync(`/proc/${name}/stat`, "utf8").split(") ").at(-1).split(" ");
      return /^\d+$/.test(name) && state !== "Z" && ids.includes(Number(group));
    } catch {
      return false;
    }
  });
}
