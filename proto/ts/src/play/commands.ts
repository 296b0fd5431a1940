// Commands that wait for their results. One keeps its id across reconnections, so the server runs it once.
import { TickwireError } from "../error.js";
import { kinds, type Welcome } from "./protocol.js";
import { RowCodec } from "./rows.js";

interface Command {
  /** 0 until it is first sent. */
  id: number;
  sent: boolean;
  name: string;
  values: object;
  resolve: () => void;
  reject: (error: unknown) => void;
}

/** The server's limit on those without a result, and ours on those that queue behind them. */
const mostInFlight = 32;
const mostWaiting = 1024;

export class Commands {
  #waiting: Command[] = [];
  #codecs = new Map<string, RowCodec>();
  #lastId = 0;
  #online = false;

  constructor(private readonly send: (message: unknown[]) => void) {}

  run(name: string, values: object): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.#waiting.length >= mostWaiting) {
        throw new TickwireError(`${mostWaiting} commands are waiting already`, { kind: "limit" });
      }
      this.#waiting.push({ id: 0, sent: false, name, values, resolve, reject });
      this.#flush();
    });
  }

  resume({ schema, last_command }: Welcome): void {
    this.#codecs = new Map(schema.commands.map((type) => [type.name, new RowCodec(type)]));
    this.#lastId = Math.max(this.#lastId, last_command);
    for (const command of this.#waiting) command.sent = false;
    this.#online = true;
    this.#flush();
  }

  suspend(): void {
    this.#online = false;
  }

  settle(id: number, error: string | null): void {
    const command = this.#waiting.find((waiting) => waiting.id === id);
    if (!command) return;
    this.#forget(command);
    if (error === null) command.resolve();
    else command.reject(new TickwireError(error, { kind: "refused" }));
    this.#flush();
  }

  failAll(error: TickwireError): void {
    for (const command of this.#waiting.splice(0)) command.reject(error);
  }

  #forget(command: Command): void {
    this.#waiting = this.#waiting.filter((waiting) => waiting !== command);
  }

  #flush(): void {
    while (this.#online) {
      const command = this.#waiting.slice(0, mostInFlight).find(({ sent }) => !sent);
      if (!command) return;
      try {
        const row = this.#encode(command);
        command.id ||= ++this.#lastId;
        command.sent = true;
        this.send([kinds.command, command.id, command.name, row]);
      } catch (error) {
        this.#forget(command);
        command.reject(error);
      }
    }
  }

  #encode({ name, values }: Command): Uint8Array {
    const codec = this.#codecs.get(name);
    if (codec) return codec.write(values);
    const known = [...this.#codecs.keys()].join(", ") || "none";
    throw new TickwireError(`the game has no command ${name}; it has ${known}`, { kind: "not_found" });
  }
}
