// The one error that the client throws.
import type { ErrorData } from "./protocol.js";

/** A refusal by the server, or a connection that failed. */
export class TickwireError extends Error {
  override readonly name = "TickwireError";
  /** The server's stable `data.kind`, such as "not_found", or the client's own "disconnected". */
  readonly kind: string;

  constructor(
    message: string,
    readonly data: ErrorData,
    /** The JSON-RPC code, or 0 for an error that the client made. */
    readonly code = 0,
  ) {
    super(message);
    this.kind = data.kind;
  }
}

export function disconnected(message: string): TickwireError {
  return new TickwireError(message, { kind: "disconnected" });
}
