// The servers that the debugger's suites start, and the steps that set their worlds up.
import { testModule } from "../support/server.mjs";

export const CLOCKWORK = [testModule("clockwork"), "--paused", "--workers", "1"];
export const SPECIMEN = [testModule("specimen"), "--paused"];
export const MYSTERY = ["mystery", "--paused", "--workers", "2"];
export const ARENA = ["arena", "--paused", "--set", "bots=8"];
export const PLAY = ["--play-listen", "127.0.0.1:0", "--anonymous"];

export const CONTROL_TOKEN = "control+token/for-the-test=";
export const OBSERVE_TOKEN = "observe-token-for-the-test";
export const TOKENS = { TICKWIRE_TOKEN: CONTROL_TOKEN, TICKWIRE_OBSERVE_TOKEN: OBSERVE_TOKEN };

/** Options that run some ticks at once before the page opens at `hash`. */
export const after = (ticks, hash = "") => ({ hash, prepare: (client) => client.call("frame.step", { ticks }) });

export const componentsOf = async (client, entity) => (await client.call("entity.get", { entity })).components;

export const setMark = (client, entity, mark) => client.call("entity.set", { entity, components: { Gear: { mark } } });

/** Does what "Resume here" does, as another client. */
export async function resumeAt(client, tick) {
  await client.call("history.resume", { world: (await client.call("history.open", { tick })).world });
}
